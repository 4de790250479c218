// The tables of --by, for the page.
#pragma once

#include "report/saved/diff.h"

// Each returns a new array with an item for each breakdown, whose rows keep their order.
json_t *page_breakdowns(const struct report *report);
json_t *page_breakdown_changes(const struct diff *diff);
