// Call stacks, for the page. None is left out.
#pragma once

#include "report/saved/diff.h"

// Each returns a new object, or JSON's null if there are no stacks.
json_t *page_calls(const struct call_tree *tree);
json_t *page_call_changes(const struct call_diff *diff);
