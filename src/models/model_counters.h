// The reports cache_sim and branch_sim. Accesses and branches come from tallies, as for any
// counter, and the state for that callback is a `struct model_settings`. Misses are added apart.
#pragma once

#include <xtrace/counter.h>

// A miss in the last level follows its miss in the first.
enum miss_kind {
    MISS_FETCH,
    MISS_FETCH_LAST,
    MISS_READ,
    MISS_READ_LAST,
    MISS_WRITE,
    MISS_WRITE_LAST,
    MISS_DIRECTION,
    MISS_TARGET,
    MISS_KINDS,
};

struct misses {
    uint64_t of[MISS_KINDS];
};

extern const struct xtrace_counter cache_sim_counter, branch_sim_counter;

static inline bool counter_is_model(const struct xtrace_counter *counter)
{
    return counter == &cache_sim_counter || counter == &branch_sim_counter;
}

// Adds those that the counter reports, if any, to a sheet of it.
void model_counter_add_misses(const struct xtrace_counter *counter, struct xtrace_sheet *sheet,
                              const struct misses *misses);
