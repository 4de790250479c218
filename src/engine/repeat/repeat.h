// Repeatable runs: all that the driver has to tell, and to ask. One thread runs at a time, and what
// it could learn of the machine or of the moment is replaced. docs/repeatable.md has the design.
//
// The functions that take a thread do nothing, and hold nothing up, in an ordinary run.
#pragma once

#include "engine/repeat/repeat_options.h"
#include "engine/task/task.h"

// For a run whose first process is forked, and has yet to exec.
struct repeat *repeat_create(struct run *run, pid_t first, struct repeat_options options);
// Accepts NULL.
void repeat_destroy(struct repeat *repeat);
// What was seen and could not be fixed, in no order. The list lasts as long as `repeat`.
size_t repeat_unfixed(const struct repeat *repeat, char *const **list);

// The life of a thread. `parent` is NULL for the first.
void repeat_thread_born(struct thread *thread, struct thread *parent);
// It is settled at the entry of a new image.
void repeat_enter_image(struct thread *thread);
// It has stopped for the last time, and its memory is still there.
void repeat_thread_exiting(struct thread *thread);
// Its process is about to be let go, and has no cache any more.
void repeat_let_go(struct thread *thread);
// It is about to go on without us.
void repeat_thread_detaching(struct thread *thread);
void repeat_thread_gone(struct thread *thread);

// Whether a settled thread may go on now. If not, it stays stopped until repeat_next names it.
bool repeat_admit(struct thread *thread);
// The thread whose turn has come, for the caller to resume; or NULL if there is none for now.
struct thread *repeat_next(struct repeat *repeat);
// How long the caller may then sleep, in nanoseconds, if no thread stops.
uint64_t repeat_patience(const struct repeat *repeat);
// Job control has stopped the thread.
void repeat_thread_suspended(struct thread *thread);

// For a system call that has been read: true if we answer in the kernel's place, with `result`.
bool repeat_answer_call(struct thread *thread, long *result);
// At the two ends of any other. These may change the thread's registers.
void repeat_call_entered(struct thread *thread);
void repeat_call_returned(struct thread *thread);
// Before a signal is delivered.
void repeat_signal(struct thread *thread, siginfo_t *info);
