// A counter's table of fixed or named rows, for people.
#pragma once

#include "output/columns.h"
#include "tables/sheet.h"

// Writes a blank line and the table; nothing if it has no rows.
void text_table_write(FILE *out, const struct text_style *style, const struct xtrace_sheet *sheet,
                      uint32_t table);
