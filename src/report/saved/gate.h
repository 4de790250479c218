// --fail-above: a limit on how much a number may grow between two reports.
#pragma once

#include "tables/report.h"

struct gate {
    const char *metric; // a JSON path; a --by row goes by its name: by.function.main.instructions
    long double percent;
};

// Whether either of two paired reports has the number. A row that one lacks counts as 0 there.
bool gate_applies(const struct gate *gate, const struct report *old, const struct report *new);

// Prints by how much the number grew, and returns false, if that is too much.
bool gate_passes(const struct gate *gate, const struct report *old, const struct report *new);

// Says why, and returns false, if the new run crashed or ended otherwise than the old one: it may
// have done less only because it did not get as far.
bool gate_accepts_exit(const struct report *old, const struct report *new);
