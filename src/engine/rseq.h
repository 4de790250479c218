// Restartable sequences never commit when they are stepped, and are not atomic when they run from
// a copy, so no traced thread has an rseq area registered.
#pragma once

#include "engine/task.h"

// Answers a thread's rseq call in the kernel's place, and returns the result.
long rseq_answer(struct thread *thread, const uint64_t arguments[6]);

// Unregisters the area of a settled thread that we have just attached to.
void rseq_suspend(struct thread *thread);

// Registers again the area that the program believes it has.
void rseq_restore(struct thread *thread);
