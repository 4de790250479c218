// Call stacks, for the page. None is left out.
#pragma once

#include "report/saved/diff.h"

// A new object, or JSON's null if there are no stacks.
json_t *page_calls(const struct call_tree *tree);
