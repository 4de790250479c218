// The auxiliary vector, in which the kernel tells a new image of the machine.
#pragma once

#include "engine/task/task.h"

// For a settled thread at the entry of a new image. Gives it the vector of the run's CPU model,
// with the same entries whatever the kernel, which may move rsp. `vdso` replaces the kernel's,
// unless it is 0. Returns the address of the 16 bytes of AT_RANDOM, or 0 if the thread is being
// killed.
uint64_t first_stack_rewrite(struct thread *thread, uint64_t vdso);
