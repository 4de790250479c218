// Walks a thread through whole path records, with every instruction charged. This is where the time
// of --calls goes, so the usual entries, calls and returns have a short cut that keeps the stack's
// top in registers. All else is left to walk.h.
#pragma once

#include "analysis/calls/walk.h"
#include "util/pool.h"

// Zeroed but for the first two, it is ready.
struct sprinter {
    const struct path_table *paths;
    struct step_maker *maker;
    ARRAY(struct sprint_plan *) plans; // by path; NULL until it is made
    struct pool pool;
};

// Path records that have a clock may have gaps between them. `clock` is its last value.
void sprint(struct sprinter *sprinter, struct walk *walk, uint64_t *clock, const uint64_t *words,
            size_t count);

void sprinter_finish(struct sprinter *sprinter);
