// The report for people.
#pragma once

#include "output/columns.h"
#include "tables/report.h"

void text_report_write(FILE *out, const struct report *report, const struct text_style *style);

// A blank line, then a section's title and what it is about.
void text_title_write(FILE *out, const struct text_style *style, const char *title,
                      const char *summary);

// Adds the cell that says which part a line is about.
void text_add_part(struct columns *columns, enum by_key key, const struct part *part);

// Such as "exit status 1". It lives until xtrace exits.
const char *text_of_exit(struct program_exit exit);
