// The program's signals, kept as they are without a tracer. Two things stand in the way:
//
// - A trap of ours while SIGTRAP is blocked makes the kernel unblock it and drop its handler. So it
//   is unblocked while the program's code runs, and one that is sent meanwhile is held here.
// - A traced thread is woken by signals that it ignores, which would cut its system calls short.
//   So those are blocked.
//
// The program's own mask is put back whenever it could see the difference.
#pragma once

#include "engine/task/task.h"

enum mask_use {
    MASK_FOR_CODE,
    MASK_FOR_SYSCALL,
    MASK_EXPOSED, // the program's own
};

// Gives a stopped thread the mask for what it is about to do.
void signals_set_mask(struct thread *thread, enum mask_use use);

// Takes the kernel's mask as the program's, after something that may have changed an exposed one.
void signals_fetch_mask(struct thread *thread);

// Whether a thread has stopped for a signal that it blocks. The kernel takes a queued one that
// looks like a fault ahead of a trap of ours, and queues it again if the thread is resumed with it.
bool signals_came_out_of_turn(const struct thread *thread, const siginfo_t *info);

// Whether a signal that a settled thread has stopped for is due now, rather than held or dropped.
bool signals_admit(struct thread *thread, siginfo_t *info);
// Passes such a signal to the thread, which then pauses at the first instruction of its handler.
void signals_deliver(struct thread *thread, const siginfo_t *info);

// Notes that the program has set a signal's handler, which may be SIG_DFL or SIG_IGN.
void signals_set_handler(struct thread *thread, int signal, uint64_t handler);

// Undoes what our traps did to the process's SIGTRAP, through one of its settled threads.
void signals_restore_trap(struct thread *thread);
