// The report as CSV: one value a line, under its JSON path.
#pragma once

#include <stdio.h>

#include "tables/report.h"

void csv_report_write(FILE *out, const struct report *report);

// The first field of a line about a function of the call tree.
#define CSV_BY_CALLS "calls"

// Writes a field that a spreadsheet will take as text, whatever it holds.
void csv_text_write(FILE *out, const char *text);

// Writes the three fields that say which part a line is about, and a comma after each. They are
// empty for no part.
void csv_part_write(FILE *out, const char *by, const struct part *part);
