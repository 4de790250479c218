// Letting processes go, so that they run on as if we had never been there.
#pragma once

#include "engine/task.h"

// Starts to let a process go: each of its threads is parked at its next stop.
void release_begin(struct process *process);

// The same, for a process that ought to have been counted. Warns, giving the reason.
void release_for(struct process *process, const char *reason);
#define RELEASE_UNREADABLE "we may not read its memory"

// Parks a settled thread of such a process. With the last one, they are all let go and destroyed.
void release_park(struct thread *thread);

// For a thread that is about to end, or to leave its address space: a last look at that, if no
// other thread is left to use it.
void release_check_space(const struct thread *thread);

// Tallies what a thread has left and destroys it, once it can run no more under our control.
void release_forget(struct thread *thread);

// Tallies what a thread has left, and moves its process to another address space, or to none.
void release_space(struct thread *thread, struct space *next);
