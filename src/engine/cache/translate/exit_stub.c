#include "engine/cache/translate/exit_stub.h"

#include "engine/cache/translate/instrumentation.h"
#include "engine/cache/translate/lookup.h"
#include "engine/cache/translate/returns.h"

// For spilling and restoring registers, and for the jump or the lookup.
enum { BARE_STUB_MOST_BYTES = 320 };

struct exit *exit_add(struct fragment *fragment, enum exit_kind kind, unsigned done)
{
    struct exit *exit = &fragment->exits[fragment->exit_count++];

    *exit = (struct exit){.from = fragment,
                          .target = fragment_address(fragment, done),
                          .kind = kind,
                          .done = done,
                          .taken = done && fragment->instrs[done - 1].taken};
    return exit;
}

uint32_t exit_write_unlinked(struct translator *translator, struct exit *exit, uint16_t spilled)
{
    struct emitter cold = {
        .translator = translator, .out = &translator->arena.cold, .state.spilled = spilled};

    exit->unlinked = cold.out->at;
    exit->spilled = spilled;
    emit_state_past_jump(&cold, exit);
    emit_restore(&cold, ~BIT(R11));
    x86_store_u32(cold.out, SLOT(request), translator->requests.count);
    x86_jump(cold.out, X86_ALWAYS,
             cold.state.spilled ? translator->routines.request_with_r11
                                : translator->routines.request);
    ARRAY_PUSH(translator->requests, exit);
    return exit->unlinked;
}

uint32_t exit_add_check(struct emitter *emitter, struct fragment *fragment, unsigned index,
                        enum exit_kind kind)
{
    return exit_write_unlinked(emitter->translator, exit_add(fragment, kind, index),
                               emitter->state.spilled);
}

uint32_t exit_stub_prepare(struct translator *translator, struct exit *exit)
{
    return BARE_STUB_MOST_BYTES + instrument_plan_exit(translator, exit) +
           returns_plan_late_calls(exit);
}

void exit_stub_emit_indirect(struct emitter *emitter, struct exit *exit)
{
    emit_state_at(emitter, STATE_LEAVING, exit);
    instrument_exit(emitter, exit, (struct onward){.busy = exit->from->used});
    returns_emit_late_calls(emitter, exit);
    if (instr_is_paired_return(&exit->from->instrs[exit->done - 1]))
        returns_emit_return(emitter);
    else
        lookup_emit(emitter);
}
