#include "engine/task/signals.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "engine/task/own_calls.h"
#include "target/procfs.h"
#include "util/message.h"

enum { RED_ZONE = 128 };

static signal_set without_effect(const struct process *process)
{
    const signal_set by_default =
        SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH);
    // These come from the thread's own call as it ends, so they interrupt nothing. If they were
    // left pending, they would be fatal once another thread stopped ignoring them.
    const signal_set self_inflicted = SIGNAL_BIT(SIGPIPE) | SIGNAL_BIT(SIGXFSZ);

    return (process->ignored | (by_default & ~process->caught)) & ~self_inflicted;
}

void signals_set_mask(struct thread *thread, enum mask_use use)
{
    signal_set mask = thread->mask;

    if (use != MASK_EXPOSED)
        mask |= without_effect(thread->process);
    if (use == MASK_FOR_CODE)
        mask &= ~SIGNAL_BIT(SIGTRAP);
    if (mask != thread->kernel_mask)
        tracee_set_mask(thread->tid, mask);
    thread->kernel_mask = mask;

    if (thread->trap_held && use != MASK_FOR_CODE) {
        tgkill(thread->process->record->pid, thread->tid, SIGTRAP);
        thread->trap_held = false;
        thread->trap_queued = true;
    }
}

void signals_fetch_mask(struct thread *thread)
{
    if (tracee_get_mask(thread->tid, &thread->mask))
        thread->kernel_mask = thread->mask;
}

// A signal for the whole process goes to any thread that does not block it.
static void hold_trap(struct thread *thread, const siginfo_t *info)
{
    ARRAY_FOR_EACH(sibling, thread->process->threads) {
        if (info->si_code != SI_TKILL && !((*sibling)->mask & SIGNAL_BIT(SIGTRAP))) {
            (*sibling)->held_trap = *info;
            (*sibling)->trap_queued = true;
            tgkill(thread->process->record->pid, (*sibling)->tid, SIGTRAP);
            return;
        }
    }
    if (!thread->trap_held)
        thread->held_trap = *info;
    thread->trap_held = true;
}

// Whether a SIGTRAP that was sent to the program is for it to have now.
static bool admit_trap(struct thread *thread, siginfo_t *info)
{
    if (thread->trap_queued && info->si_pid == getpid()) {
        *info = thread->held_trap;
        tracee_set_signal(thread->tid, info);
        thread->trap_queued = false;
    }
    if (thread->mask & ~thread->kernel_mask & SIGNAL_BIT(SIGTRAP)) {
        hold_trap(thread, info);
        return false;
    }
    return !(thread->process->ignored & SIGNAL_BIT(SIGTRAP));
}

bool signals_came_out_of_turn(const struct thread *thread, const siginfo_t *info)
{
    signal_set bit = SIGNAL_BIT(info->si_signo), now;

    // A real fault has unblocked its signal.
    return (thread->activity == THREAD_STEPPING || thread->activity == THREAD_IN_CACHE) &&
           (thread->kernel_mask & bit) && tracee_get_mask(thread->tid, &now) && (now & bit);
}

bool signals_admit(struct thread *thread, siginfo_t *info)
{
    return info->si_signo != SIGTRAP || signal_is_synchronous(info) || admit_trap(thread, info);
}

void signals_deliver(struct thread *thread, const siginfo_t *info)
{

    // A fault whose signal is blocked is fatal: the kernel has unblocked it, and so must we.
    if (signal_is_synchronous(info) && (thread->mask & SIGNAL_BIT(info->si_signo))) {
        thread->mask &= ~SIGNAL_BIT(info->si_signo);
        thread->kernel_mask &= ~SIGNAL_BIT(info->si_signo);
    }

    signals_set_mask(thread, MASK_EXPOSED);
    thread->delivering = info->si_signo;
    thread_interrupt(thread);
    thread_run(thread, THREAD_PAUSING, PTRACE_CONT, info->si_signo);
}

void signals_set_handler(struct thread *thread, int signal, uint64_t handler)
{
    struct process *process = thread->process;
    signal_set bit = SIGNAL_BIT(signal), blocked_for_it = without_effect(process);

    process->ignored &= ~bit;
    process->caught &= ~bit;
    if (handler == (uintptr_t)SIG_IGN)
        process->ignored |= bit;
    else if (handler != (uintptr_t)SIG_DFL)
        process->caught |= bit;

    // Threads in which we block the signal take a new mask at their next stop.
    blocked_for_it &= ~without_effect(process);
    ARRAY_FOR_EACH(sibling, process->threads) {
        if ((*sibling)->kernel_mask & ~(*sibling)->mask & blocked_for_it)
            thread_interrupt(*sibling);
    }
}

// Ignoring a signal discards those that are pending. True if one is, for the whole process.
static bool hold_pending_traps(const struct process *process)
{
    struct thread_status status = {0};

    ARRAY_FOR_EACH(thread, process->threads) {
        if (procfs_status((*thread)->tid, &status) && (status.own_pending & SIGNAL_BIT(SIGTRAP)))
            (*thread)->trap_held = true;
    }
    return status.pending & SIGNAL_BIT(SIGTRAP);
}

void signals_restore_trap(struct thread *thread)
{
    const struct memory *memory = &thread->process->space->memory;
    uint64_t saved[4], ignore = (uintptr_t)SIG_IGN; // the handler leads the kernel's sigaction
    uint64_t scratch = thread->regs.rsp - RED_ZONE - sizeof saved;

    if (!(thread->process->ignored & SIGNAL_BIT(SIGTRAP)) ||
        !memory_read(memory, scratch, saved, sizeof saved))
        return;

    if (thread_inject(thread, SYS_rt_sigaction,
                      (uint64_t[6]){SIGTRAP, 0, scratch, sizeof(signal_set)}) == INJECT_FORBIDDEN) {
        message_warning(
            "process %d no longer ignores SIGTRAP, because its seccomp filter may forbid "
            "the call that would restore that",
            thread->process->record->pid);
        return;
    }

    bool was_pending = hold_pending_traps(thread->process);
    memory_write(memory, scratch, &ignore, sizeof ignore);
    thread_inject(thread, SYS_rt_sigaction, (uint64_t[6]){SIGTRAP, scratch, 0, sizeof(signal_set)});
    memory_write(memory, scratch, saved, sizeof saved);
    if (was_pending)
        kill(thread->process->record->pid, SIGTRAP);
}
