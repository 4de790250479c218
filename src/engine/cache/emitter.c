#include "engine/cache/emitter.h"

void emit_state(struct emitter *emitter, enum mark_kind kind)
{
    emitter->mark.kind = kind;
    stream_mark(emitter->out, emitter->mark);
}

void emit_state_in(struct emitter *emitter, enum mark_kind kind, struct fragment *fragment,
                   unsigned done)
{
    emitter->mark.fragment = fragment;
    emitter->mark.done = done;
    emit_state(emitter, kind);
}

void emit_state_at(struct emitter *emitter, enum mark_kind kind, struct exit *exit)
{
    emitter->mark.exit = exit;
    emit_state(emitter, kind);
}

void emit_borrow(struct emitter *emitter, uint16_t registers)
{
    for (unsigned left = registers & ~emitter->mark.saved; left; left &= left - 1)
        x86_store(emitter->out, SAVED_SLOT(__builtin_ctz(left)), __builtin_ctz(left));
    emitter->mark.saved |= registers;
    stream_mark(emitter->out, emitter->mark);
}

void emit_give_back(struct emitter *emitter)
{
    for (unsigned left = emitter->mark.saved; left; left &= left - 1)
        x86_load(emitter->out, __builtin_ctz(left), SAVED_SLOT(__builtin_ctz(left)));
    emitter->mark.saved = 0;
    stream_mark(emitter->out, emitter->mark);
}

void emit_count_through(struct emitter *emitter, uint32_t counter, enum general scratch)
{
    x86_load(emitter->out, scratch, COUNTER_SLOT(counter));
    x86_offset(emitter->out, scratch, scratch, 1);
    x86_store(emitter->out, COUNTER_SLOT(counter), scratch);
}
