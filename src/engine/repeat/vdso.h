// Our own vDSO, which is the same on every host and reads the virtual time with `rdtsc`, so with no
// stop. A page next to it holds the arguments that we make up for system calls.
#pragma once

#include "engine/repeat/placement.h"

#define VDSO_ADDRESS PLACEMENT_TOP
#define SCRATCH_ADDRESS (VDSO_ADDRESS + PAGE_BYTES)

// Maps both pages in a new image, through its settled thread. False if that is not possible.
bool vdso_supply(struct thread *thread);
// For a process that is let go: its vDSO leaves everything to the kernel from now on.
void vdso_use_real_time(const struct thread *thread);
// Puts up to a page of bytes where the thread's current call can read them, and returns the
// address.
uint64_t vdso_put_scratch(const struct thread *thread, const void *bytes, size_t size);
