// The call trees of two reports, laid over one another.
#pragma once

#include "report/saved/pair_paths.h"
#include "tables/call_tree.h"

enum { MOST_CHANGED_PATHS = 3 };

// Stacks by their index, the largest change first. None lies under another.
struct changed_paths {
    uint32_t stacks[MOST_CHANGED_PATHS];
    size_t count;
};

// Zeroed, it is absent.
struct call_diff {
    bool present;
    // Both have the columns, functions and stacks of either report, under the same indices, with
    // zeros for what the report lacks. If one is folded, so is the other.
    struct call_tree trees[SIDES];
    uint64_t *inclusive[SIDES]; // as stack_tree_inclusive gives them
    // The most specific stacks that explain how the instructions changed.
    struct changed_paths grew, shrank;
};

// The trees are those of reports that are aligned and paired. They may be absent.
void call_diff_init(struct call_diff *diff, const struct call_tree *old,
                    const struct call_tree *new);
void call_diff_finish(struct call_diff *diff);

static inline uint64_t call_diff_inclusive(const struct call_diff *diff, enum side side,
                                           uint32_t stack)
{
    return diff->inclusive[side][stack * diff->trees[side].stacks.width];
}
