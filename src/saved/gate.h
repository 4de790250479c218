// --fail-above: a limit on how much a number may grow between two reports.
#pragma once

#include "report/report.h"

struct gate {
    const char *metric; // a JSON path; a --by row goes by its name: by.function.main.instructions
    long double percent;
};

// Whether either report has the number. A row that one of them lacks counts as 0 there.
bool gate_applies(const struct gate *gate, const struct report *old, const struct report *new);

// Prints by how much the number grew, and returns false, if that is too much.
bool gate_passes(const struct gate *gate, const struct report *old, const struct report *new);
