// The files that Pin's example tools write.
#pragma once

#include <stdio.h>

#include "tables/counts.h"

// In both, a NULL counter stands for the instruction total.

// The name of a counter's file, until xtrace exits; NULL if Pin has none.
const char *pin_file_name(const struct xtrace_counter *counter);

void pin_file_write(FILE *out, const struct counts *counts, const struct xtrace_counter *counter);
