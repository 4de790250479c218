// Has a thread of the program make a system call for the tracer, if seccomp allows it.
#pragma once

#include "engine/task/task.h"

// A result that no system call gives.
enum { INJECT_FORBIDDEN = -4096 };

// Whether the process's seccomp filters would let that call through.
bool thread_may_inject(struct thread *thread, long number, const uint64_t arguments[6]);

// Runs one in a settled thread, as inject_call does; or returns INJECT_FORBIDDEN if it may not.
long thread_inject(struct thread *thread, long number, const uint64_t arguments[6]);
