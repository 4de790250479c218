// The call tree for people.
#pragma once

#include "output/columns.h"
#include "tables/report.h"

// Writes two sections: the functions, and the stacks. The tree must be sorted.
void calls_text_write(FILE *out, const struct call_tree *tree, const struct text_style *style);
