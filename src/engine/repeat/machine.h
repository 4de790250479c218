// What system calls tell of the machine: its CPUs, memory, name and limits, and random bytes.
#pragma once

#include "engine/task/task.h"

enum { FIRST_RANDOM_BYTES = 16 }; // those of AT_RANDOM

// Sets the limits that C libraries size things by, for a process that has yet to exec.
void machine_fix_limits(pid_t pid);
// Writes the run's next random bytes to the program. Returns how many could be written.
size_t machine_fill_random(const struct thread *thread, uint64_t address, size_t size);

bool machine_answer(struct thread *thread, long *result);
// Also names the calls whose results we cannot fix.
void machine_succeeded(struct thread *thread);
