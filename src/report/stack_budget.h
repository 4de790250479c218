// A limit for the formats that spell out every frame of every stack. Their size goes with the
// square of a recursion's depth.
#pragma once

#include "tables/stack_tree.h"

enum { MOST_WRITTEN_FRAMES = 50000000 };

// Whether the stack has costs of its own, and so is written.
bool stack_has_costs(const struct stack_tree *stacks, uint32_t index);

// If the stacks that have costs have too many frames in all, folds recursion, gives a note, and
// returns true.
bool stacks_fold_if_long(struct stack_tree *stacks);
