// Named regions: which there are, and which of them a thread is in.
#pragma once

#include <stdbool.h>

#include "util/map.h"

// Past any limit, a region's work counts for the one around it.
enum { MOST_NAMED_REGIONS = 10000, DEEPEST_REGION = 64, MOST_MIB_OF_ROW_NAMES = 64 };

// A name in one place of the nesting. NULL stands for the outside.
struct named_region {
    const struct named_region *outer;
    char *name;
    char *row; // outer/inner
    unsigned depth;
};

// The regions of a run. Zeroed, it has none.
struct region_names {
    struct map regions; // by a hash
    size_t row_bytes;   // of all their rows' names
    bool warned_of_limit, warned_of_end, warned_of_begin;
};

// Where a thread is. Zeroed, it is outside.
struct nesting {
    const struct named_region *region;
    uint64_t excess;    // how many open regions have been ignored for a limit
    unsigned inherited; // how many were begun by a parent process or an earlier image
};

// The row for a name that the program gives, which is never OUTSIDE_ROW. It may be `name` itself.
const char *region_row_name(const char *name);

// False if the region is past a limit.
bool nesting_begin(struct nesting *nesting, struct region_names *names, const char *name);
void nesting_end(struct nesting *nesting, struct region_names *names);

// For a new process or image, which stays in the regions and need not end them.
struct nesting nesting_inherit(const struct nesting *nesting);
// At the thread's end: warns if it has left a region of its own open.
void nesting_check_end(const struct nesting *nesting, struct region_names *names);

void region_names_finish(struct region_names *names);
