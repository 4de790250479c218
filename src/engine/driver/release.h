// Letting processes go, so that they run on as if we had never been there.
#pragma once

#include "engine/task/task.h"

// Starts to let a process go: each of its threads is parked at its next stop.
void release_begin(struct process *process);

// The same, for a process that ought to have been counted. Warns, giving the reason.
void release_for(struct process *process, const char *reason);
// Does that if the process has no address space that we can read.
void release_if_unreadable(struct process *process);

// Parks a settled thread of such a process. With the last one, they are all let go and destroyed.
void release_park(struct thread *thread);

// After a failure, with all processes leaving: goes on with the threads that have no stop to come.
void release_recover(struct run *run);

// For a thread that is about to end, or to leave its address space: a last look at that, if no
// other thread is left to use it.
void release_check_space(const struct thread *thread);

// Tallies what a thread has left and destroys it, once it can run no more under our control.
void release_forget(struct thread *thread);

// Tallies what a thread has left, and moves its process to another address space, or to none.
void release_space(struct thread *thread, struct space *next);
