// Restartable sequences. The kernel aborts one at every stop, so it never commits when stepped, and
// does not recognise a copy, so it is not atomic in the cache. A process is in one of three modes:
//
// - RSEQ_REFUSED, for a program that we start: rseq() fails, and the program does without.
// - RSEQ_SUSPENDED, after -p: the areas are unregistered until we leave. The program finds no CPU
//   number in them, and takes its other path.
// - RSEQ_STEPPED, if seccomp forbids that, or the program has no other path: the areas stay, and
//   their threads are stepped. We hide each sequence from the kernel, and keep it atomic by letting
//   only one thread at a time into any.
#pragma once

#include "engine/task/task.h"

// For a settled thread that we have just attached to.
void rseq_take_over(struct thread *thread);

// Before a settled thread runs its next instruction, which this may change to an abort handler's.
// It may also find that the process has to be let go.
void rseq_before_running(struct thread *thread);
bool rseq_needs_steps(const struct thread *thread);
// For a thread whose next instruction runs at its own address: looks whether that is an abort.
void rseq_note_step(struct thread *thread);

// Aborts the sequence that a settled thread is being stepped through, if any.
void rseq_abort(struct thread *thread);

// For a thread that is about to call rseq(): true if we answer in the kernel's place, with
// `result`.
bool rseq_answer(struct thread *thread, long *result);
// After the kernel has accepted such a call.
void rseq_follow_call(struct thread *thread);
// Whether the thread's call is a membarrier that must wait for another's sequence to end.
bool rseq_holds_up_call(const struct thread *thread);

// For a thread that is being let go: gives it back the area that the program believes it has.
void rseq_restore(struct thread *thread);
