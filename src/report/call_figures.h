// The numbers that a call tree has for each function, by index and by name: "inclusive",
// "instructions", "calls", and for a column such as memaccess.reads, "inclusive.memaccess.reads"
// and "memaccess.reads".
#pragma once

#include "tables/call_tree.h"

enum { FIGURE_INCLUSIVE, FIGURE_SELF, FIGURE_CALLS };

size_t call_figure_count(const struct call_tree *tree);

// From intern().
const char *call_figure_name(const struct call_tree *tree, size_t figure);

uint64_t call_figure(const struct call_function *function, size_t figure);
