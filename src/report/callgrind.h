// The report's sites in Callgrind's format: self costs, direct jumps, and any calls.
#pragma once

#include <stdio.h>

#include "tables/report.h"

// The report must be sorted.
void callgrind_report_write(FILE *out, const struct report *report);
