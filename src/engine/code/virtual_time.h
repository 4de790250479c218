// The time of a repeatable run, which passes only as instructions complete or all threads wait.
// The time stamp counter and the monotonic clocks give it in nanoseconds.
#pragma once

#include "engine/code/code.h"
#include "util/clock.h"

#define VIRTUAL_START (1000 * SECOND)
// What the date is ahead of it. A run begins on 2036-07-18, later than its input files were made.
#define VIRTUAL_EPOCH (2100000000 * SECOND - VIRTUAL_START)
#define NEVER UINT64_MAX
// The budget of a thread that nothing is going to interrupt: seven months.
#define ENDLESS_BUDGET (INT64_C(1) << 54)

static inline bool reads_time_stamp(const struct code *code)
{
    return code_shape(code)->query == QUERY_RDTSC || code_shape(code)->query == QUERY_RDTSCP;
}

// The nanoseconds that an instruction takes. A spin loop soon uses up its turn, and a system call
// is free because the cache completes one outside any fragment.
static inline unsigned virtual_cost(const struct code *code)
{
    const struct shape *shape = code_shape(code);

    return shape->query == QUERY_PAUSE ? 100 : shape->kind != SHAPE_SYSCALL;
}
