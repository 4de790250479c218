// The counters' tables, for the page.
#pragma once

#include "report/saved/diff.h"

// Each returns a new array with an item for each counter.
json_t *page_counters(const struct counts *counts);
json_t *page_counter_changes(const struct diff *diff);
