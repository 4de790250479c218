#include "engine/cache/translate/emitter.h"

#include <assert.h>

void emit_state(struct emitter *emitter, enum state_kind kind)
{
    emitter->state.kind = kind;
    zone_add_state(emitter->out, emitter->state);
}

void emit_state_in(struct emitter *emitter, enum state_kind kind, struct fragment *fragment,
                   unsigned done)
{
    emitter->state.fragment = fragment;
    emitter->state.done = done;
    emit_state(emitter, kind);
}

void emit_state_at(struct emitter *emitter, enum state_kind kind, struct exit *exit)
{
    emitter->state.exit = exit;
    emitter->state.committed = 0;
    emit_state(emitter, kind);
}

void emit_state_past_jump(struct emitter *emitter, struct exit *exit)
{
    emit_state_at(emitter, exit_has_left(exit) ? STATE_LEFT : STATE_LEAVING, exit);
}

void emit_spill(struct emitter *emitter, uint16_t registers)
{
    registers &= ~emitter->state.spilled;
    if (!registers)
        return;
    for (unsigned left = registers & ~emitter->mirrored; left; left &= left - 1)
        x86_store(emitter->out, SPILL_SLOT(__builtin_ctz(left)), __builtin_ctz(left));
    emitter->mirrored &= ~registers;
    emitter->state.spilled |= registers;
    zone_add_state(emitter->out, emitter->state);
}

enum general emit_spill_any(struct emitter *emitter, uint16_t forbidden, uint16_t busy)
{
    // Spilling the same register at every exit would make one long dependency chain through memory,
    // so exits take turns among the idle registers.

    uint16_t allowed = ~(forbidden | emitter->reserved | BIT(RSP));
    const uint16_t choices[] = {allowed & emitter->state.spilled, allowed & emitter->mirrored,
                                allowed & ~busy, allowed};
    const uint16_t *choice = choices;

    while (!*choice)
        choice++;

    enum general reg = (emitter->translator->spill_turn += 5) % GENERAL_COUNT;
    while (!(*choice & BIT(reg)))
        reg = (reg + 1) % GENERAL_COUNT;
    emit_spill(emitter, BIT(reg));
    return reg;
}

void emit_restore(struct emitter *emitter, uint16_t registers)
{
    registers &= emitter->state.spilled;
    if (!registers)
        return;
    for (unsigned left = registers; left; left &= left - 1)
        x86_load(emitter->out, __builtin_ctz(left), SPILL_SLOT(__builtin_ctz(left)));
    emitter->mirrored |= registers;
    emitter->state.spilled &= ~registers;
    zone_add_state(emitter->out, emitter->state);
}

void emit_before_running(struct emitter *emitter, const struct shape *shape)
{
    emit_restore(emitter, shape->used & ~shape->replaced);
}

void emit_after_running(struct emitter *emitter, const struct shape *shape)
{
    emitter->mirrored &= ~shape->written;
    emitter->state.spilled &= ~shape->replaced;
}

void emit_save_flags(struct emitter *emitter)
{
    x86_flags_to_rax(emitter->out);
    x86_store(emitter->out, SLOT(before), RAX);
    emit_state(emitter, STATE_FILTERING);
}

void emit_restore_flags(struct emitter *emitter)
{
    x86_load(emitter->out, RAX, SLOT(before));
    x86_flags_from_rax(emitter->out);
    emit_state(emitter, STATE_LEAVING);
}

void emit_add_through(struct emitter *emitter, uint32_t slot, int32_t amount, enum general scratch)
{
    x86_load(emitter->out, scratch, slot);
    x86_offset(emitter->out, scratch, scratch, amount);
    x86_store(emitter->out, slot, scratch);
}

void emit_load_by_target(struct emitter *emitter, uint32_t table, uint32_t entries)
{
    struct zone *out = emitter->out;

    assert(entries == 1 << 8 || entries == 1 << 16);
    emit_state(emitter, STATE_LOOKING_UP);
    emit_restore(emitter, ~LOOKUP_REGISTERS);
    x86_move(out, RCX, R11, entries == 1 << 8 ? 1 : 2);
    x86_load_at(out, RCX, x86_in_table(table, RCX), sizeof(uint64_t));
}

void emit_compare_target(struct emitter *emitter, uint64_t value)
{
    if (x86_fits_32(-value)) {
        x86_offset(emitter->out, RCX, R11, (int32_t)-value);
    } else {
        x86_set(emitter->out, RCX, -value);
        x86_sum(emitter->out, RCX, RCX, R11);
    }
}

// `loop` falls through on a match, which saves a taken branch.
uint32_t emit_skip_unless_target(struct emitter *emitter, uint64_t value)
{
    bool uses_loop = emitter->translator->has_fast_loop;

    emit_compare_target(emitter, value - uses_loop);
    if (uses_loop)
        return x86_skip(emitter->out, X86_LOOP);

    uint32_t same = x86_skip(emitter->out, X86_JRCXZ);
    uint32_t other = x86_skip(emitter->out, X86_JMP_SHORT);
    x86_land(emitter->out, same);
    return other;
}
