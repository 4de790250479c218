// --format=html: one self-contained page. It is a fixed program (web/) and a JSON document, whose
// shape web/data.js declares. No text of a report is ever written as HTML.
#pragma once

#include <stdio.h>

#include "report/saved/diff.h"

void html_report_write(FILE *out, const struct report *report);
void html_diff_write(FILE *out, const struct diff *diff);
