// Short names for rows. Directories are long and differ between two checkouts, so a source file or
// a module keeps only as much of its path as tells it from the others.
#pragma once

#include "report/path_set.h"
#include "tables/report.h"

// Zeroed, it knows no rows.
struct labels {
    struct path_set files, modules;
};

void labels_add(struct labels *labels, const struct report *report, enum by_key key);
void labels_add_calls(struct labels *labels, const struct call_tree *tree);
void labels_finish(struct labels *labels);

// A copy of a part that has been added, with short paths and no counts.
struct part labels_shorten(const struct labels *labels, enum by_key key, const struct part *part);
// The same for a function of a call tree, as if it were a row of --by=function.
struct part labels_shorten_call(const struct labels *labels, const struct call_function *function);
