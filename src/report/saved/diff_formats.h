// Writing what changed between two reports.
#pragma once

#include "output/columns.h"
#include "report/saved/diff.h"

void diff_write_text(FILE *out, const struct diff *diff, const struct text_style *style);
void diff_write_json(FILE *out, const struct diff *diff);
void diff_write_csv(FILE *out, const struct diff *diff);
