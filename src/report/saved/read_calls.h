// Reading the call tree of a saved report.
#pragma once

#include "report/saved/fields.h"

// Of all stacks together: each has one cost, and one more for each column.
enum { MOST_SAVED_COSTS = 32000000 };

// The stacks come while the file is being parsed, before anything else is known of it.
// Zeroed but for `reader`, it has none.
struct stack_rows {
    struct reader *reader;
    struct call_tree tree;     // its columns are still blank
    ARRAY(uint32_t) nodes;     // by row
    ARRAY(uint64_t) inclusive; // what the rows say, summed by node
};

// A stack_taker (document.h).
bool stack_rows_take(void *user, json_t *stack);
void stack_rows_finish(struct stack_rows *rows);

// Moves the tree, if there is one, into a report whose totals have been read.
void read_calls(struct stack_rows *rows, json_t *document, struct report *report);
