#include "engine/task/own_calls.h"

#include "target/inject.h"

enum { SYSCALL_BYTES = 2 };

bool thread_may_inject(struct thread *thread, long number, const uint64_t arguments[6])
{
    struct process *process = thread->process;

    return filters_allow(&process->filters, number, arguments,
                         memory_find_syscall(&process->space->memory) + SYSCALL_BYTES);
}

long thread_inject(struct thread *thread, long number, const uint64_t arguments[6])
{
    struct injection injection = {
        .tid = thread->tid,
        .regs = &thread->regs,
        .syscall_address = memory_find_syscall(&thread->process->space->memory),
    };

    if (!filters_allow(&thread->process->filters, number, arguments,
                       injection.syscall_address + SYSCALL_BYTES))
        return INJECT_FORBIDDEN;
    thread->kernel_mask = ~(signal_set)0;
    tracee_set_mask(thread->tid, thread->kernel_mask);
    thread->regs_changed = true;

    long result = inject_call(&injection, number, arguments);
    thread->must_pause |= injection.paused || thread_restart_is_pending(thread);
    return result;
}
