// Valgrind's patterns, in which only * and ? are special.
#pragma once

#include "tables/report.h"

bool wildcards_match_any(const string_list *patterns, const char *text);

// The same for patterns between commas. Accepts NULL, which matches nothing.
bool wildcards_match_listed(const char *patterns, const char *text);
