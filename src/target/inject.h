// Makes a stopped thread run a system call for the tracer.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>
#include <sys/user.h>

struct injection {
    pid_t tid;
    const struct user_regs_struct *regs; // the thread's, to start from
    uint64_t syscall_address;            // of a `syscall` instruction that it may run
    bool paused;                         // set if a request to stop was passed over meanwhile
};

// The thread must be stopped outside a system call or at the exit of one, with no signal to
// deliver and all signals blocked. It ends up at the exit of ours, with its registers to restore.
// Returns the call's result, or -ESRCH if the thread is being killed; its stop is then still to
// come.
long inject_call(struct injection *injection, long number, const uint64_t arguments[6]);
