// One self-contained page.
#pragma once

#include <stdio.h>

#include "report/saved/diff.h"

void html_report_write(FILE *out, const struct report *report);
void html_diff_write(FILE *out, const struct diff *diff);
