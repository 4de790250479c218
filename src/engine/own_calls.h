// System calls of ours, made by the program's threads.
#pragma once

#include "engine/task.h"

// Runs one in a settled thread, as inject_call does.
long thread_inject(struct thread *thread, long number, const uint64_t arguments[6]);
