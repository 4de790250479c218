// Most system calls that the driver watches (engine/code/syscall_class.h) turn out to be of no
// concern to it, such as an mmap of data. A thread asks about each, and makes those that we clear
// in the cache, which saves it two or three stops.
#pragma once

#include "engine/cache/runtime/thread_context.h"

// For a context whose request is REQUEST_SYSCALL. If it returns true, what we know of the process
// is right whether or not the call is then made.
bool clearance_give(const struct thread_context *context);
