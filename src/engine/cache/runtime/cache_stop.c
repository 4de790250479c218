// What becomes of a thread that has stopped in the cache: it is answered, or settled.
#include "engine/cache/runtime/cache.h"

#include "engine/cache/runtime/budget_transfer.h"
#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/inline_filters.h"
#include "engine/cache/runtime/model_state.h"
#include "engine/cache/runtime/serve.h"
#include "engine/cache/runtime/settle.h"
#include "engine/cache/translate/x86.h"
#include "engine/task/signals.h"

// If we have interrupted the thread, the trap may be its only stop, and so has to settle it.
bool cache_answer_trap(struct thread *thread, const siginfo_t *signal)
{
    return signal->si_signo == SIGTRAP && signal->si_code == SI_KERNEL && !thread->is_wanted &&
           !thread->must_pause && !thread->process->leaving && serve_stopped(thread->context);
}

static bool stopped_at_our_trap(const struct thread *thread, const siginfo_t *signal)
{
    const struct arena *arena = &thread->context->cache->translator.arena;

    return signal && signal->si_signo == SIGTRAP && signal->si_code == SI_KERNEL &&
           thread->regs.rip - arena->address - 1 < arena->used &&
           x86_follows_trap(arena, thread->regs.rip - arena->address);
}

// The trap of a suspended fragment comes before all of it, even a leading jump, which has no code
// and so has completed by what the state map says.
static struct state_entry mind_suspension(struct state_entry state, uint32_t place)
{
    struct fragment *fragment = state.kind == STATE_LEAVING  ? state.exit->from
                                : state.kind < STATE_LEAVING ? state.fragment
                                                             : NULL;

    if (!fragment || !fragment->suspensions || fragment->entry != place)
        return state;
    return (struct state_entry){.offset = place,
                                .spilled = fragment->spilled,
                                .kind = STATE_ARRIVING,
                                .fragment = fragment};
}

static bool asks_for_step(const struct state_entry *trap, const struct thread_context *context)
{
    if (trap->kind == STATE_REQUESTING)
        return context->memory->request == REQUEST_SYSCALL;

    return trap->kind == STATE_SYSCALL_STOP || trap->kind == STATE_BEFORE;
}

bool cache_settle(struct thread *thread, siginfo_t *signal)
{
    struct thread_context *context = thread->context;
    const struct arena *arena = &context->cache->translator.arena;
    bool trapped = stopped_at_our_trap(thread, signal);

    // The trap of a suspended fragment stands in place of its first instruction.
    thread->regs.rip -= trapped;

    const struct state_entry *found = arena_find_state(arena, thread->regs.rip);

    // If it was killed before it took our registers, it still stands where it was last settled.
    bool has_run = found && !thread->regs_refused;

    serve_remove(context);
    thread->regs.gs_base = context->gs_base;
    thread->regs_changed = true;
    if (!has_run) {
        gaps_take_account(context);
        return false;
    }

    bool is_filtering = found->kind == STATE_FILTERING; // it traps only to have its log emptied
    struct state_entry state = mind_suspension(*found, thread->regs.rip - arena->address);

    state = inline_filters_stop(thread, model_state_finish(thread, state));

    // Only the CPU's faults set the resume flag. Other signals can look like faults, but would not
    // recur if the instruction were stepped.
    bool faulted = signal && signal_is_synchronous(signal) && signal->si_signo != SIGTRAP &&
                   (thread->regs.eflags & RESUME_FLAG);
    budget_take_back(thread, &state);
    settle_at(thread, &state);
    gaps_take_account(context);

    if (trapped && state.kind == STATE_REQUESTING && !thread->process->leaving)
        serve_late(context);

    if (signal && signal->si_signo == SIGSYS && signal_is_synchronous(signal)) {
        signal->si_call_addr = (void *)thread->regs.rip;
        tracee_set_signal(thread->tid, signal);
        return false;
    }
    thread->step_next = faulted || (trapped && !is_filtering && asks_for_step(&state, context));
    thread->declined_for = thread->budget.is_low ? DECLINE_BUDGET : DECLINE_INSTRUCTION;
    return trapped || faulted;
}
