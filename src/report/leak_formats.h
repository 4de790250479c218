// Writes what --diff --all has found in the recordings of these names.
#pragma once

#include "output/columns.h"
#include "recording/leaks/leaks.h"
#include "tables/report.h"

void leaks_write_text(FILE *out, const struct leaks *leaks, const string_list *paths,
                      const struct text_style *style);
void leaks_write_json(FILE *out, const struct leaks *leaks, const string_list *paths);
