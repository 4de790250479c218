#include "engine/cache/translate/budget.h"

#include "engine/cache/translate/instrumentation.h"
#include "engine/code/virtual_time.h"

uint32_t budget_cost(const struct fragment *fragment, unsigned first, unsigned end)
{
    uint32_t cost = 0;

    for (unsigned i = first; i < end; i++)
        cost += virtual_cost(fragment->instrs[i].code);
    return cost;
}

// Only a guard can lead out before the fragment has paid, and only while nothing has had a cost.
uint32_t budget_refund(const struct exit *exit)
{
    const struct fragment *fragment = exit->from;
    bool has_paid = exit->done > 1 || budget_cost(fragment, 0, exit->done);

    return has_paid ? budget_cost(fragment, exit->done, fragment->instr_count) : 0;
}

static bool kills_all_flags(const struct fragment_instr *instr)
{
    return shape_kills_flags(code_shape(instr->code)) && !code_shape(instr->code)->keeps_carry;
}

static bool may_run_unpaid(const struct fragment_instr *instr)
{
    enum shape_kind kind = code_shape(instr->code)->kind;

    return (kind == SHAPE_PLAIN || kind == SHAPE_JUMP || kind == SHAPE_CALL) &&
           virtual_cost(instr->code) == 1 && !instr->changeable;
}

// Paying is cheapest where the flags are dead.
static uint32_t place_payment(struct translator *translator, struct fragment *fragment,
                              struct fragment_plan *plan)
{
    struct fragment_instr *instrs = fragment->instrs;
    unsigned first = key_is_past_syscall(fragment->key), at = first;

    (void)plan;
    if (!translator->has_budget || first >= fragment->instr_count)
        return 0;

    while (!kills_all_flags(&instrs[at]) && may_run_unpaid(&instrs[at]) && at + 1 < BUDGET_MARGIN &&
           at + 1 < fragment->instr_count && !instrs[at + 1].changeable)
        at++;
    instr_instrument(&instrs[kills_all_flags(&instrs[at]) ? at : first], INSTRUMENT_BUDGET);
    return 0;
}

static void note_payment(struct emitter *emitter)
{
    emitter->state.has_paid = true;
    emit_state(emitter, STATE_BEFORE);
}

static void emit_payment(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct zone *out = emitter->out, *cold = &emitter->translator->arena.cold;
    int32_t cost = (int32_t)budget_cost(fragment, 0, fragment->instr_count);

    if (kills_all_flags(&fragment->instrs[index])) {
        x86_compute_at(out, X86_ADD, x86_slot(SLOT(budget)), -cost, sizeof(uint64_t));
        note_payment(emitter);
        x86_jump(out, X86_NEGATIVE, cold->at);
        zone_add_state(cold, emitter->state);
        x86_trap(cold);
        return;
    }

    emit_spill(emitter, BIT(RCX));
    emit_add_through(emitter, SLOT(budget), -cost, RCX);
    note_payment(emitter);
    x86_load_u8(out, RCX, SLOT(budget) + sizeof(int64_t) - 1);

    uint32_t enough = x86_skip(out, X86_JRCXZ);
    x86_trap(out);
    x86_land(out, enough);
}

static uint32_t plan_refund(struct translator *translator, struct exit *exit)
{
    enum { MOST_BYTES = 48 };

    return translator->has_budget && budget_refund(exit) ? MOST_BYTES : 0;
}

static void emit_refund(struct emitter *emitter, struct exit *exit, struct onward onward)
{
    int32_t refund = (int32_t)budget_refund(exit);

    emit_add_through(emitter, SLOT(budget), refund, emit_spill_any(emitter, 0, onward.busy));
}

const struct instrumentation budget_instrumentation = {
    .plan = place_payment,
    .before_instr = emit_payment,
    .plan_exit = plan_refund,
    .at_exit = emit_refund,
};

void budget_emit_time(struct emitter *emitter, const struct fragment *fragment, unsigned index)
{
    struct zone *out = emitter->out;
    int32_t ahead = 0;

    if (fragment)
        ahead = emitter->state.has_paid
                    ? -(int32_t)budget_cost(fragment, index, fragment->instr_count)
                    : (int32_t)budget_cost(fragment, 0, index);
    x86_load(out, RAX, SLOT(budget));
    x86_not(out, RAX); // which with the 1 below negates it, and leaves the flags alone
    x86_load(out, RDX, SLOT(budget_end));
    x86_load_address(out, RAX, x86_at_sum(RAX, RDX, ahead + 1));
}

bool budget_emit_time_stamp(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct zone *out = emitter->out;
    enum cpu_query query = code_shape(fragment->instrs[index].code)->query;
    uint16_t results = BIT(RAX) | BIT(RDX) | (query == QUERY_RDTSCP ? BIT(RCX) : 0);

    if (!emitter->translator->has_budget || !reads_time_stamp(fragment->instrs[index].code))
        return false;

    emit_state_in(emitter, STATE_BEFORE, fragment, index);
    emit_spill(emitter, results);
    budget_emit_time(emitter, fragment, index);
    x86_store(out, SLOT(before), RAX);
    x86_move(out, RAX, RAX, sizeof(uint32_t));
    x86_load_u32(out, RDX, SLOT(before) + sizeof(uint32_t));
    if (query == QUERY_RDTSCP)
        x86_set(out, RCX, 0);
    emitter->state.spilled &= ~results;
    emit_state_in(emitter, STATE_BEFORE, fragment, index + 1);
    return true;
}
