#include "engine/cache/runtime/budget_transfer.h"

#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/translate/budget.h"

bool budget_is_low(const struct thread *thread)
{
    return thread->process->run->codes->is_repeatable &&
           (thread->budget.is_low || thread->budget.left < BUDGET_MARGIN);
}

void budget_lend(struct thread *thread)
{
    thread->context->memory->budget = thread->budget.left - BUDGET_MARGIN;
    thread->context->memory->budget_end = thread->budget.end - BUDGET_MARGIN;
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
