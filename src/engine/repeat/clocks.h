// The clocks of a repeatable run, and the system calls that read them.
#pragma once

#include "engine/task/task.h"

// One of the CPU clocks, or else the virtual time with an offset.
struct virtual_clock {
    enum { COUNTS_ALL_TIME, COUNTS_PROCESS, COUNTS_THREAD } counts;
    pid_t real_id;   // of that process or thread
    uint64_t offset; // of a clock that counts all time
};

// What a clock's number means to a thread. False if nothing.
bool clocks_find(const struct thread *thread, clockid_t number, struct virtual_clock *clock);
uint64_t clocks_reading(const struct repeat *repeat, const struct virtual_clock *clock);
// Both at once, for the running thread. 0 for a clock that does not exist.
uint64_t clocks_read(const struct thread *thread, clockid_t number);

bool clocks_answer(struct thread *thread, long *result);
