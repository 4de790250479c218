// Makes the events of branches straight from path records, in place of the pipeline. That serves
// when they are the only events, no filter applies, and the engines do the counting.
#pragma once

#include "analysis/batch.h"

struct path_branches {
    const struct branch_list *list; // NULL until it is made
    uint32_t words, instr_count;    // as in the path
};

// Zeroed, it is ready for use.
struct branch_feed {
    ARRAY(struct path_branches) by_path;
    struct pool pool;
};

// Adds the branches of `count` words of path records. Returns how many instructions those hold.
uint64_t branch_feed_take(struct branch_feed *feed, const struct path_table *paths,
                          struct batch *batch, const uint64_t *words, size_t count);
void branch_feed_finish(struct branch_feed *feed);
