// The source files that the rows of --by=line name, for the page.
#pragma once

#include "tables/report.h"

// A new array with an item for each file: its rows, and its text or the reason why that is left
// out. Files with more instructions come first, and have first claim on the room for text.
json_t *page_sources(const struct report *report);
