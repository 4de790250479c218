// The options that choose which part of a run is counted: regions (functions and SSC marks) and the
// window (--skip and --limit).
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/array.h"

// Zeroed, it chooses the whole run.
struct selection {
    ARRAY(const char *) functions; // globs
    bool inlined;                  // inlined functions are functions too
    bool marks;
    uint32_t start_tag, stop_tag;
    uint64_t skip, limit; // 0 for none
    bool kill_at_limit;
};

static inline bool selection_has_regions(const struct selection *selection)
{
    return selection->functions.count || selection->marks;
}

static inline bool selection_is_partial(const struct selection *selection)
{
    return selection_has_regions(selection) || selection->skip || selection->limit;
}
