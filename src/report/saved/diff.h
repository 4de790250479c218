// What changed between two reports.
#pragma once

#include "report/saved/call_diff.h"
#include "tables/report.h"

struct change {
    const char *counter; // NULL for the instruction total
    const char *metric;  // a JSON path
    uint64_t old, new;
};

typedef ARRAY(struct change) change_list;

struct changed_part {
    struct part label;  // with no counts
    struct change lead; // what the parts are ranked by, changed or not
    // What is compared. Changes are listed only on demand: kept, they would outweigh the reports.
    const struct counts *counts[SIDES];           // of a --by row; empty where it is absent
    const struct call_function *functions[SIDES]; // of a function of the call trees
};

typedef ARRAY(struct changed_part) changed_part_list;

// Every list has the largest change first, and holds only what changed.
struct diff {
    const char *old_path, *new_path; // for the caller to set
    counter_list counters;
    struct change instructions;
    change_list changes;
    const char *lead_metric;
    struct {
        bool present;
        changed_part_list parts;
    } by[BY_KEY_COUNT];
    struct call_diff calls;
    changed_part_list called; // the functions of `calls`, led by their inclusive instructions
};

// The reports must be aligned and paired, and outlive the diff. Parts are ranked by `lead_metric`
// if that is a count that they have, or else by instructions.
void diff_init(struct diff *diff, const struct report *old, const struct report *new,
               const char *lead_metric);
void diff_finish(struct diff *diff);

// The largest change comes first. The caller finishes the array.
change_list diff_changes_of(const struct diff *diff, const struct changed_part *part);

uint64_t change_size(const struct change *change);
