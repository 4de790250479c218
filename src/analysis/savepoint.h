// A copy of the costs that are kept by call stack and by instruction. They belong to no account of
// the dispatcher, so this is how Callgrind's request to zero the counts takes them back.
#pragma once

#include "tables/report.h"

// Zeroed but for the first two, it is ready.
struct savepoint {
    struct report *report;     // whose sites are meant
    struct stack_tree *stacks; // or NULL; its nodes must keep their indices
    ARRAY(uint64_t) of_sites, of_stacks;
};

void savepoint_take(struct savepoint *savepoint);
// Whatever has been added since gets costs of 0.
void savepoint_restore(const struct savepoint *savepoint);
void savepoint_finish(struct savepoint *savepoint);
