// Tells the sink what lies where in an address space. It hears nothing at DETAIL_TALLIES.
#pragma once

#include "engine/task/task.h"

// For a thread that we see for the first time, or that has a new image. The maps must be current.
void areas_describe_image(struct thread *thread);

// For an address space that we have attached to, whatever the detail. It may be NULL.
void areas_find_jitdump(struct space *space);

// For a new thread on a stack of its own.
void areas_describe_stack(struct thread *thread, uint64_t top);

// After the thread's system call has succeeded.
void areas_follow_call(struct thread *thread, uint64_t result);
