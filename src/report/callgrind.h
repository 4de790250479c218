// The report's sites in Callgrind's format: self costs and direct jumps, with no call graph.
#pragma once

#include <stdio.h>

#include "tables/report.h"

// The sites must be sorted.
void callgrind_report_write(FILE *out, const struct report *report);
