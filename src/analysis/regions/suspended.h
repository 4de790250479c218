// The stacks of a process that no thread is on, and that have a region open.
#pragma once

#include "analysis/regions/stacks.h"

// Zeroed, it is empty.
struct suspended {
    void *tree;        // a tsearch tree of the stacks whose extents are known and do not overlap
    stack_list others; // the few other stacks
};

void suspended_add(struct suspended *suspended, const struct stack *stack);
// Takes out the stack that holds an address. False if there is none.
bool suspended_take(struct suspended *suspended, uint64_t address, struct stack *stack);
void suspended_copy(struct suspended *copy, const struct suspended *suspended);
// Leaves it empty and ready for use.
void suspended_finish(struct suspended *suspended);
