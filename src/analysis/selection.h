// The options that choose which part of a run is counted: regions (functions, SSC marks and client
// requests) and windows (--skip and --limit, or --window).
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/array.h"

// Whether Valgrind's client requests are obeyed, and how a process then begins.
enum requests { REQUESTS_IGNORED, REQUESTS_ON, REQUESTS_OFF, REQUESTS_PAUSED, REQUESTS_COUNT };

// One --window. Its end does not overflow.
struct window_range {
    uint64_t skip, length;
};

typedef ARRAY(struct window_range) window_list;

// Whether the instruction that comes after `position` others is in it.
static inline bool window_range_holds(struct window_range range, uint64_t position)
{
    return position >= range.skip && position - range.skip < range.length;
}

// Zeroed, it chooses the whole run.
struct selection {
    ARRAY(const char *) functions; // globs
    bool inlined;                  // inlined functions are functions too
    bool marks;
    uint32_t start_tag, stop_tag;
    enum requests requests;
    uint64_t skip, limit; // 0 for none
    window_list windows;  // by number; never together with `skip` or `limit`
    bool first_thread_only;
    bool kill_at_limit;
};

static inline bool selection_has_regions(const struct selection *selection)
{
    return selection->functions.count || selection->marks || selection->requests;
}

static inline bool selection_is_partial(const struct selection *selection)
{
    return selection_has_regions(selection) || selection->skip || selection->limit ||
           selection->windows.count;
}

static inline bool selection_starts_unmarked(const struct selection *selection)
{
    return selection->marks || selection->requests == REQUESTS_OFF;
}
