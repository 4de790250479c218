// Whether what a plugin declares is something that every format can write and read back.
#pragma once

#include <xtrace/counter.h>

enum {
    MOST_TABLES = 64, // and ratios
    MOST_COLUMNS = 64,
    MOST_FIXED_ROWS = 4096,
};

// NULL, or the first fault, which the caller frees.
char *counter_find_fault(const struct xtrace_counter *counter);
