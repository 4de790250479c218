#include "engine/cache/runtime/budget_transfer.h"

#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/translate/budget.h"
#include "engine/cache/translate/counting.h"
#include "engine/code/virtual_time.h"

bool budget_is_low(const struct thread *thread)
{
    return thread->process->run->codes->is_repeatable &&
           (thread->budget.is_low || thread->budget.left < BUDGET_MARGIN);
}

bool budget_must_be_paid(const struct cache *cache, const struct thread *thread)
{
    uint64_t tolerable_effort =
        50 * MILLISECOND + (thread_virtual_time(thread) - VIRTUAL_START) / 32;

    return cache->translator.is_repeatable &&
           (sink_takes_records(cache->run->sink) || thread->budget.left < ENDLESS_BUDGET / 2 ||
            cache->slot_costs.effort > tolerable_effort);
}

void budget_lend(struct thread *thread)
{
    struct context_memory *memory = thread->context->memory;

    if (!thread->context->cache->translator.is_repeatable)
        return;
    memory->budget = thread->budget.left - BUDGET_MARGIN;
    memory->budget_end = thread->budget.end - BUDGET_MARGIN;
    memcpy(memory->plain_descriptors, thread->plain_descriptors, sizeof memory->plain_descriptors);
}

static int64_t owed_inside(const struct state_entry *state, unsigned done)
{
    const struct fragment *fragment = state->fragment;

    return state->has_paid ? budget_cost(fragment, done, fragment->instr_count)
                           : -(int64_t)budget_cost(fragment, 0, done);
}

// What the thread has paid for and not run, less what it has run and not paid for.
static int64_t owed_to(const struct thread *thread, const struct state_entry *state)
{
    const struct translator *translator = &thread->context->cache->translator;
    const struct exit *exit;

    switch (state->kind) {
    case STATE_BEFORE:
    case STATE_RAN:
    case STATE_WORKING:
        return owed_inside(state, state->done);
    case STATE_WORKED:
        return owed_inside(state, state->done + 1);
    case STATE_COPIED:
        return owed_inside(state,
                           state_instrs_done(state, thread->regs.rip - translator->arena.address));
    case STATE_LEAVING:
        return state->committed & 1U << INSTRUMENT_BUDGET ? 0 : budget_refund(state->exit);
    case STATE_REQUESTING:
        exit = translator_requested_exit(translator, thread->context->memory->request);
        return exit && !exit_has_left(exit) ? budget_refund(exit) : 0;
    default:
        return 0;
    }
}

void budget_take_back(struct thread *thread, const struct state_entry *state)
{
    int64_t held = thread->context->memory->budget;

    if (!thread->context->cache->translator.has_budget)
        return;
    thread->budget.is_low = held < 0;
    thread->budget.left = held + BUDGET_MARGIN + owed_to(thread, state);
}

static bool runs_unpaid(const struct thread *thread)
{
    const struct translator *translator =
        thread->context ? &thread->context->cache->translator : NULL;

    return translator && translator->is_repeatable && !translator->has_budget;
}

void budget_charge_part(struct thread *thread, const struct fragment *fragment, unsigned done)
{
    if (runs_unpaid(thread))
        thread->budget.left -= budget_cost(fragment, 0, done);
}

// The instructions up to the slot's exit, less those that an inline count has counted already.
static int32_t cost_of_slot(const struct cache *cache, uint32_t count_slot)
{
    const struct fragment *fragment = cache->translator.count_slots.owners.items[count_slot];
    const struct exit *exit = fragment ? fragment_exit_with(fragment, count_slot) : NULL;
    const struct exit *upstream = exit ? inline_count_upstream(exit) : NULL;

    if (!exit)
        return 0;
    return (int32_t)(budget_cost(fragment, 0, exit->done) -
                     budget_cost(fragment, 0, upstream ? upstream->done : 0));
}

void budget_charge_counts(struct thread *thread)
{
    enum { UNKNOWN = INT32_MIN, EFFORT_OF_A_STOP = 20000 };

    if (!runs_unpaid(thread))
        return;

    struct thread_context *context = thread->context;
    struct slot_costs *costs = &context->cache->slot_costs;
    size_t slot_count = context->cache->translator.count_slots.owners.count;
    uint64_t total = 0;

    while (costs->by_slot.count < slot_count)
        ARRAY_PUSH(costs->by_slot, UNKNOWN);
    for (size_t slot = NO_COUNT_SLOT + 1; slot < slot_count; slot++) {
        uint64_t count = context->memory->count_slots[slot];

        if (costs->by_slot.items[slot] == UNKNOWN && count)
            costs->by_slot.items[slot] = cost_of_slot(context->cache, slot);
        total += count * costs->by_slot.items[slot];
    }
    costs->effort += slot_count + EFFORT_OF_A_STOP;
    thread->budget.left -= (int64_t)(total - context->charged);
    context->charged = total;
}
