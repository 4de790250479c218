// Making call trees out of others.
#pragma once

#include "tables/call_tree.h"

// The place of a column among a stack's costs, or 0 if the tree has none with this metric.
size_t calls_find_column(const struct call_tree *tree, const char *metric);

// `tree` has every column of `sum`, and may have more.
void calls_add(struct call_tree *sum, const struct call_tree *tree);

// Drops the columns that `keeps` does not choose.
void calls_keep_columns(struct call_tree *tree, bool (*keeps)(const void *user, const char *metric),
                        const void *user);

void calls_fold_recursion(struct call_tree *tree);

struct function_name {
    const char *name, *module;
};

// Gives each function the name at its index. Those that get the same one become one function, and
// a call from one of them to another makes no frame. False if that leaves an inclusive count in
// doubt, as it can with folded stacks; the count is then too low, if anything.
bool calls_rename(struct call_tree *tree, const struct function_name *names);
