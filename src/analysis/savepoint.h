// A copy of the costs that are kept by call stack and by instruction. They belong to no account of
// the dispatcher, so this is how Callgrind's request to zero the counts takes them back.
#pragma once

#include "tables/report.h"

typedef ARRAY(uint64_t) value_list;

// A value for each of those costs. Zeroed, all are 0.
struct loose_costs {
    value_list of_sites, of_stacks;
};

// Zeroed but for the first two, it is ready.
struct savepoint {
    struct report *report;     // whose sites are meant
    struct stack_tree *stacks; // or NULL; its nodes must keep their indices
    struct loose_costs saved;
};

void savepoint_take(struct savepoint *savepoint);
// Adds to `growth` how much each cost has grown since then.
void savepoint_measure(struct savepoint *savepoint, struct loose_costs *growth);
// Takes that much off the costs themselves.
void savepoint_take_back(struct savepoint *savepoint, struct loose_costs *growth);

void loose_costs_finish(struct loose_costs *costs);
