#include "engine/cache/translate/lease.h"

static uint64_t page_of(const struct fragment *fragment)
{
    return fragment->key / GUARD_PAGE_BYTES;
}

static bool seems_to_loop(const struct fragment *fragment, const struct fragment_plan *plan,
                          unsigned end)
{
    for (unsigned i = 0; i < end; i++) {
        const struct fragment_instr *instr = &fragment->instrs[i];

        if (code_shape(instr->code)->kind == SHAPE_CONDITIONAL && instr_is_often_left(instr) &&
            code_target(instr->code) <= instr->code->insn.address)
            return true;
    }
    return end == fragment->instr_count && plan->ending == EXIT_FINAL;
}

// Each CONTEXT_LEASES fragments of a page make a group, whether they are still live or not.
void lease_plan(struct translator *translator, struct fragment *fragment,
                const struct fragment_plan *plan, unsigned end)
{
    const struct fragment *latest = map_get(&translator->latest_leases, page_of(fragment));
    const struct shape *last = code_shape(fragment->instrs[end - 1].code);

    if (!seems_to_loop(fragment, plan, end))
        return;
    fragment->lease.number = latest ? latest->lease.number + 1 : 1;
    fragment->lease.instrs = end - (last->may_change_code || shape_is_indirect(last->kind));
    map_put(&translator->latest_leases, page_of(fragment), fragment);
}

uint32_t lease_emit_ending_all(struct emitter *emitter)
{
    x86_set(emitter->out, RCX, 0);
    for (unsigned at = 0; at < CONTEXT_LEASES; at += sizeof(uint64_t))
        x86_store(emitter->out, SLOT(leases) + at, RCX);
    return emitter->out->at;
}

void lease_emit_entry(struct emitter *emitter, struct fragment *fragment, uint32_t comparing)
{
    uint32_t slot = SLOT(leases) + fragment->lease.number % CONTEXT_LEASES;
    struct zone *out = emitter->out;

    emit_restore(emitter, ~BIT(RCX));
    x86_set(out, RCX, LEASE_RUNS);

    uint32_t renewed = x86_skip(out, X86_JMP_SHORT), expired = out->at;

    emitter->mirrored = 0;
    emit_spill(emitter, BIT(R11));
    x86_jump(out, X86_ALWAYS, comparing);

    fragment->lease.entry = out->at;
    emitter->state.spilled = 0;
    emit_state(emitter, STATE_BEFORE);
    emit_spill(emitter, BIT(RCX));
    x86_load_u8(out, RCX, slot);
    x86_jump_short(out, X86_JRCXZ, expired);
    x86_land(out, renewed);
    x86_offset(out, RCX, RCX, -1);
    x86_store_u8(out, slot, RCX);
}

static bool keeps_leases(const struct exit *exit, const struct fragment *to)
{
    const struct fragment *from = exit->from;

    return to->lease.number && from->lease.number && exit->done <= from->lease.instrs &&
           (exit->kind == EXIT_SIDE || exit->kind == EXIT_FINAL) && page_of(from) == page_of(to) &&
           from->instrs->changeable == to->instrs->changeable &&
           from->lease.number / CONTEXT_LEASES == to->lease.number / CONTEXT_LEASES;
}

uint16_t lease_entry_registers(const struct exit *exit, const struct fragment *to, uint16_t spilled)
{
    return keeps_leases(exit, to) ? spilled & BIT(RCX) : entry_registers(to, spilled);
}

uint32_t lease_entry_place(const struct exit *exit, const struct fragment *to)
{
    if (!keeps_leases(exit, to))
        return entry_place(to, exit->kept);
    return to->lease.entry + (exit->kept ? X86_STORE_BYTES : 0);
}
