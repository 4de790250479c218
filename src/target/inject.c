#include "target/inject.h"

#include <errno.h>

#include "target/stop.h"
#include "target/tracee.h"

// Runs the thread to the next entry or exit of a call. False if something else became of it.
static bool reach_call_stop(struct injection *injection)
{
    for (int signal = 0;;) {
        struct stop stop;

        tracee_resume(injection->tid, PTRACE_SYSCALL, signal);
        if (!stop_peek(injection->tid, &stop) || stop.kind == STOP_EXITING ||
            stop.kind == STOP_EXEC)
            return false;
        stop_take(injection->tid);
        if (stop.kind == STOP_SYSCALL)
            return true;
        // SIGSTOP cannot be blocked. Any other signal is a fault of our own call.
        if (stop.kind == STOP_SIGNAL && stop.signal != SIGSTOP)
            return false;
        signal = stop.kind == STOP_SIGNAL ? SIGSTOP : 0;
        injection->paused = true;
    }
}

long inject_call(struct injection *injection, long number, const uint64_t arguments[6])
{
    struct user_regs_struct regs = *injection->regs;

    if (!injection->syscall_address)
        return -ENOSYS;
    regs.rip = injection->syscall_address;
    regs.eflags &= ~TRAP_FLAG;
    regs.orig_rax = -1; // or the kernel might restart an interrupted call in its place
    regs.rax = number;
    regs.rdi = arguments[0];
    regs.rsi = arguments[1];
    regs.rdx = arguments[2];
    regs.r10 = arguments[3];
    regs.r8 = arguments[4];
    regs.r9 = arguments[5];
    tracee_set_registers(injection->tid, &regs);
    for (int stops = 0; stops < 2; stops++) {
        if (!reach_call_stop(injection))
            return -ESRCH;
    }
    return tracee_get_registers(injection->tid, &regs) ? (long)regs.rax : -ESRCH;
}
