// Which stacks of a large tree to show to people, and how to indent them. Only a fork is indented,
// so that a long chain of calls takes no width.
#pragma once

#include "tables/stack_tree.h"
#include "util/array.h"

struct outline_line {
    uint32_t stack;
    uint32_t skipped; // if not 0, the line stands for this many frames of a chain
    uint32_t level;   // how many forks lie above it
    bool is_branch;   // it is one of several that are shown under its parent
    bool has_sibling; // another such branch follows
};

typedef ARRAY(struct outline_line) outline_lines;

// The tree is in the order of call_tree_sort, and `inclusive` is from stack_tree_inclusive.
// Shows the largest stacks, and stops after `top` of them; those that have nearly all of their
// caller's instructions do not count. With a `top` of 0, shows all. The caller finishes the array.
outline_lines outline_of(const struct stack_tree *stacks, const uint64_t *inclusive, size_t top);
