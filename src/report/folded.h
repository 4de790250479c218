// Folded stacks, as flame graph tools read them.
#pragma once

#include <stdio.h>

#include "tables/report.h"

void folded_report_write(FILE *out, const struct report *report);
