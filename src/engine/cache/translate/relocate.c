#include "engine/cache/translate/relocate.h"

// A plain load can use its own destination as the base.
static enum general spill_base(struct emitter *emitter, const struct shape *shape, uint16_t busy)
{
    uint16_t possible = x86_possible_bases(shape);

    return emit_spill_any(
        emitter, possible & shape->replaced ? ~shape->replaced : ~possible | shape->used, busy);
}

static void relocate_operand(struct emitter *emitter, const struct code *code, uint16_t busy)
{
    struct zone *out = emitter->out;
    const struct shape *shape = code_shape(code);

    if (x86_copy_relative(out, code))
        return;
    if (shape->loads_address) {
        x86_set(out, __builtin_ctz(shape->written), code_target(code));
    } else if (!x86_copy_absolute(out, code)) {
        enum general base = spill_base(emitter, shape, busy);

        x86_set(out, base, code_target(code));
        x86_copy_based(out, code, base);
    }
}

void relocate_instr(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    const struct code *code = fragment->instrs[index].code;
    const struct shape *shape = code_shape(code);
    bool changes_state = shape->rip_relative || (shape->used & emitter->state.spilled);

    if (changes_state) {
        emit_state_in(emitter, STATE_BEFORE, fragment, index);
        emit_before_running(emitter, shape);
    } else if (emitter->state.kind != STATE_COPIED) {
        emit_state_in(emitter, STATE_COPIED, fragment, index);
    }
    if (shape->rip_relative)
        relocate_operand(emitter, code, fragment->used);
    else
        x86_copy(emitter->out, code);
    emit_after_running(emitter, shape);
    if (changes_state)
        emit_state_in(emitter, STATE_BEFORE, fragment, index + 1);
}
