// Counts one file's instructions by basic block, for the bbv trace. A block runs from wherever
// control arrives to the next branch or system call.
#pragma once

#include "path/path.h"

// Zeroed, it has none.
struct basic_blocks {
    struct map numbers;     // by the first instruction's; from 1, in order of first execution
    ARRAY(uint64_t) counts; // by a block's number less 1
    uint32_t current;       // the block that has not ended, or 0 after a branch
    const struct xtrace_insn *last; // that block's last instruction so far
};

// Counts of whole paths that have yet to be added to their blocks. One serves all files of a trace,
// and holds the counts of one at a time. Zeroed, it is empty.
struct path_runs {
    struct basic_blocks *owner;
    const struct path_table *paths;
    // Two for each path: for when it begins a block, and for when it goes on with one.
    ARRAY(struct path_use) uses;
    ARRAY(uint32_t) used; // the indices of those that have runs
};

// Counts one instruction. No path_runs may hold counts for the blocks.
void basic_blocks_count(struct basic_blocks *blocks, const struct xtrace_insn *insn);

void basic_blocks_finish(struct basic_blocks *blocks);

// Does the same for the instructions of whole or bare path records, much faster. It takes them off
// `*left`, and stops before a record that would use that up. Returns where it has stopped.
const uint64_t *path_runs_count(struct path_runs *runs, struct basic_blocks *blocks,
                                const uint64_t *record, const uint64_t *end, uint64_t *left);

// Adds all that it holds to the blocks, which are only then up to date.
void path_runs_post(struct path_runs *runs);

void path_runs_finish(struct path_runs *runs);
