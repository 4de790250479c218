// The files that Pin's example tools write.
#pragma once

#include <stdio.h>

#include "report/report.h"

struct pin_file {
    const char *counter; // NULL for the instruction total
    const char *name;
    void (*write)(FILE *out, const struct counts *counts);
};

// The file for a counter, or for the instruction total if that is NULL. NULL if Pin has none.
const struct pin_file *pin_file_of(const struct xtrace_counter *counter);
