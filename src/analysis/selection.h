// The options that choose which part of a run is counted: regions (functions, SSC marks and client
// requests) and the window (--skip and --limit).
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/array.h"

// Whether Valgrind's client requests are obeyed, and how a process then begins.
enum requests { REQUESTS_IGNORED, REQUESTS_ON, REQUESTS_OFF, REQUESTS_PAUSED, REQUESTS_COUNT };

// Zeroed, it chooses the whole run.
struct selection {
    ARRAY(const char *) functions; // globs
    bool inlined;                  // inlined functions are functions too
    bool marks;
    uint32_t start_tag, stop_tag;
    enum requests requests;
    uint64_t skip, limit; // 0 for none
    bool kill_at_limit;
};

static inline bool selection_has_regions(const struct selection *selection)
{
    return selection->functions.count || selection->marks || selection->requests;
}

static inline bool selection_is_partial(const struct selection *selection)
{
    return selection_has_regions(selection) || selection->skip || selection->limit;
}

static inline bool selection_starts_unmarked(const struct selection *selection)
{
    return selection->marks || selection->requests == REQUESTS_OFF;
}
