#include "engine/cache/emitter.h"

#include <assert.h>

void emit_state(struct emitter *emitter, enum mark_kind kind)
{
    emitter->mark.kind = kind;
    zone_mark(emitter->out, emitter->mark);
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

void emit_state_past_jump(struct emitter *emitter, struct exit *exit)
{
    emit_state_at(emitter, exit_has_left(exit) ? MARK_LEFT : MARK_LEAVING, exit);
}

void emit_borrow(struct emitter *emitter, uint16_t registers)
{
    registers &= ~emitter->mark.saved;
    if (!registers)
        return;
    for (unsigned left = registers & ~emitter->mirrored; left; left &= left - 1)
        x86_store(emitter->out, SAVED_SLOT(__builtin_ctz(left)), __builtin_ctz(left));
    emitter->mirrored &= ~registers;
    emitter->mark.saved |= registers;
    zone_mark(emitter->out, emitter->mark);
}

enum general emit_borrow_any(struct emitter *emitter, uint16_t forbidden, uint16_t busy)
{
    // A register that goes through memory at every exit would make one long chain of them, so
    // exits take turns with the idle ones.
    static unsigned turn;
    uint16_t allowed = ~(forbidden | BIT(RSP));
    const uint16_t choices[] = {allowed & emitter->mark.saved, allowed & emitter->mirrored,
                                allowed & ~busy, allowed};
    const uint16_t *choice = choices;

    while (!*choice)
        choice++;

    enum general reg = (turn += 5) % GENERAL_COUNT;
    while (!(*choice & BIT(reg)))
        reg = (reg + 1) % GENERAL_COUNT;
    emit_borrow(emitter, BIT(reg));
    return reg;
}

void emit_give_back(struct emitter *emitter, uint16_t registers)
{
    registers &= emitter->mark.saved;
    if (!registers)
        return;
    for (unsigned left = registers; left; left &= left - 1)
        x86_load(emitter->out, __builtin_ctz(left), SAVED_SLOT(__builtin_ctz(left)));
    emitter->mirrored |= registers;
    emitter->mark.saved &= ~registers;
    zone_mark(emitter->out, emitter->mark);
}

void emit_before_running(struct emitter *emitter, const struct shape *shape)
{
    emit_give_back(emitter, shape->used & ~shape->replaced);
}

void emit_after_running(struct emitter *emitter, const struct shape *shape)
{
    emitter->mirrored &= ~shape->written;
    emitter->mark.saved &= ~shape->replaced;
}

void emit_count_through(struct emitter *emitter, uint32_t counter, enum general scratch)
{
    x86_load(emitter->out, scratch, COUNTER_SLOT(counter));
    x86_offset(emitter->out, scratch, scratch, 1);
    x86_store(emitter->out, COUNTER_SLOT(counter), scratch);
}

void emit_load_by_target(struct emitter *emitter, uint32_t table, uint32_t entries)
{
    struct zone *out = emitter->out;

    assert(entries == 1 << 8 || entries == 1 << 16);
    emit_state(emitter, MARK_LOOKING_UP);
    emit_give_back(emitter, ~LOOKUP_REGISTERS);
    X86(out, 0x41, 0x0f, entries == 1 << 8 ? 0xb6 : 0xb7, 0xcb); // movzx ecx, r11b or r11w
    X86(out, 0x65, 0x48, 0x8b, 0x0c, 0xcd);                      // mov rcx, gs:[8 * rcx + ...]
    x86_u32(out, table);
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
