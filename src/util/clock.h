// Clocks and units of time. All times are in nanoseconds.
#pragma once

#include <stdint.h>
#include <sys/stat.h>
#include <time.h>

#define MICROSECOND UINT64_C(1000)
#define MILLISECOND UINT64_C(1000000)
#define SECOND UINT64_C(1000000000)

static inline uint64_t clock_nanoseconds(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

// For measuring intervals.
static inline uint64_t clock_now(void)
{
    return clock_nanoseconds(CLOCK_MONOTONIC);
}

// A file's ctime, in nanoseconds.
static inline uint64_t clock_change_time(const struct stat *status)
{
    return (uint64_t)status->st_ctim.tv_sec * SECOND + status->st_ctim.tv_nsec;
}
