// Parsing a saved report's file. A compiler's million call stacks would take gigabytes as one tree
// of JSON values, so they are parsed and handed over one at a time.
#pragma once

#include <jansson.h>
#include <stdbool.h>

enum {
    SAVED_REPORT_LIMIT_MIB = 256, // apart from the call stacks
    SAVED_FILE_LIMIT_GIB = 4,
};

// Returns whether it has kept the stack's text, which then counts towards the report's limit.
typedef bool stack_taker(void *user, json_t *stack);

// In the result, each object of calls.stacks has become null. On failure, prints why and returns
// NULL.
json_t *document_load(const char *path, stack_taker *take_stack, void *user);
