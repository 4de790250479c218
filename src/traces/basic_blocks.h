// Counts one file's instructions by basic block (path/route.h), for the bbv trace.
#pragma once

#include "path/route.h"

// Zeroed, it has none. A block's *key* is any number but 0 that stands for it alone.
struct basic_blocks {
    struct map numbers;                 // by key; from 1, in order of first execution
    ARRAY(uint64_t) counts;             // by number less 1
    uint32_t current;                   // the key of the last instruction's block
    struct block_end end;               // that instruction
    uint32_t latest_key, latest_number; // saves a search
};

void basic_blocks_add(struct basic_blocks *blocks, uint32_t key, uint64_t instructions);
void basic_blocks_finish(struct basic_blocks *blocks);

// Counts of whole routes that have yet to be added to their blocks, whose keys are those of the
// routes. One serves all files of a trace, and holds the counts of one at a time. Zeroed, it is
// empty.
struct route_counts {
    const struct route_table *table;
    struct basic_blocks *owner;
    ARRAY(struct route_use) uses; // by number
    ARRAY(uint32_t) used;         // the runs that are not 0, in the order in which they began
    ARRAY(struct block_sum) sums; // by key
    ARRAY(uint32_t) summed;       // room for route_counts_post
};

// Counts bare records, and takes their instructions off `*left`. It stops before a record that
// would use that up or overflow a count, or that is no record at all, and returns where.
const uint64_t *route_counts_take(struct route_counts *counts, struct basic_blocks *blocks,
                                  const uint64_t *record, const uint64_t *end, uint64_t *left);

// Adds all that it holds to the blocks, which are only then up to date.
void route_counts_post(struct route_counts *counts);

// Forgets what it holds for blocks that are done with. The table may be gone by then.
void route_counts_drop(struct route_counts *counts, const struct basic_blocks *blocks);

void route_counts_finish(struct route_counts *counts);
