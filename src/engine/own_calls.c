#include "engine/own_calls.h"

#include "engine/restart.h"
#include "target/inject.h"

long thread_inject(struct thread *thread, long number, const uint64_t arguments[6])
{
    struct injection injection = {
        .tid = thread->tid,
        .regs = &thread->regs,
        .syscall_address = memory_find_syscall(&thread->process->space->memory),
    };

    thread->kernel_mask = ~(signal_set)0;
    tracee_set_mask(thread->tid, thread->kernel_mask);

    long result = inject_call(&injection, number, arguments);
    thread->regs_changed = true;
    thread->must_pause |= injection.paused || restart_is_pending(thread);
    return result;
}
