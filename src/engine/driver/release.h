// Letting processes go, so that they run on as if we had never been there.
#pragma once

#include "engine/task/task.h"

// Starts to let a process go: each of its threads is parked at its next stop.
void release_begin(struct process *process);

// The same, for a process that ought to have been counted. Warns, giving the reason.
void release_for(struct process *process, const char *reason);
// Calls release_for if we cannot read the process's address space.
void release_if_unreadable(struct process *process);

// Parks a settled thread of a process that is being let go. Once the last is parked, all are
// detached and destroyed.
void release_park(struct thread *thread);

// After a failure, with all processes leaving: goes on with the threads that have no stop to come.
void release_recover(struct run *run);

// For a thread that is about to end or to leave its address space. If no other thread uses that
// space, checks its translated code a last time, and decides whether the cache may become a spare.
void release_check_space(const struct thread *thread);

// Retires a thread from the cache and destroys it, once it can run no more under our control.
void release_forget(struct thread *thread);

// Retires a thread from the cache, and moves its process to another address space, or to none.
void release_space(struct thread *thread, struct space *next);
