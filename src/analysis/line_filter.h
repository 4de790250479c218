// For XTRACE_WANTS_NEW_LINES: remembers the cache lines that one thread has touched lately, so that
// most accesses need no event.
#pragma once

#include <string.h>

#include <xtrace/counter.h>

enum {
    LINE_FILTER_LINE_SHIFT = 6,
    LINE_FILTER_LINES = 1 << 16,
    LINE_FILTER_EPOCH_SHIFT = 52, // above the number of any line that a program can touch
};

// A direct-mapped cache of line numbers. Zeroed, it is ready for line_filter_turn_to.
struct line_filter {
    const struct xtrace_thread *thread;
    uint64_t version; // of the thread's address space
    uint64_t epoch;   // is added to the entries, so that all are forgotten at a stroke
    uint64_t lines[LINE_FILTER_LINES];
};

// Selects the thread whose accesses come next. Forgets all lines if the thread or the version of
// its address space has changed.
static inline void line_filter_turn_to(struct line_filter *line_filter,
                                       const struct xtrace_thread *thread)
{
    uint64_t version = xtrace_space(thread).version;

    if (thread == line_filter->thread && version == line_filter->version)
        return;
    line_filter->thread = thread;
    line_filter->version = version;
    if (__builtin_add_overflow(line_filter->epoch, UINT64_C(1) << LINE_FILTER_EPOCH_SHIFT,
                               &line_filter->epoch)) {
        memset(line_filter->lines, 0, sizeof line_filter->lines);
        line_filter->epoch = UINT64_C(1) << LINE_FILTER_EPOCH_SHIFT;
    }
}

// An access that spans two lines always passes.
static inline bool line_filter_passes(struct line_filter *line_filter, uint64_t address,
                                      uint32_t size)
{
    uint64_t first = address >> LINE_FILTER_LINE_SHIFT,
             last = (address + size - 1) >> LINE_FILTER_LINE_SHIFT;
    uint64_t *entry = &line_filter->lines[first % LINE_FILTER_LINES];

    if (__builtin_expect(*entry == last + line_filter->epoch, true))
        return false;
    *entry = first + line_filter->epoch;
    return true;
}
