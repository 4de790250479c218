// Parsing a saved report's file. A compiler's functions and call stacks would take gigabytes as one
// tree of JSON values, so these rows are parsed one at a time.
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "tables/report.h"

enum {
    SAVED_REPORT_LIMIT_MIB = 256, // apart from the call stacks
    SAVED_FILE_LIMIT_GIB = 4,
};

struct row_text {
    char *text;
    size_t size;
    int lines_before;
};

struct document {
    const char *path;
    json_t *root; // each object of calls.stacks and of a breakdown has become null
    // A part means nothing until the counters are known, and they may come later in the file.
    ARRAY(struct row_text) parts[BY_KEY_COUNT];
};

// Returns whether it has kept the stack's text, which then counts towards the report's limit.
typedef bool stack_taker(void *user, json_t *stack);

// On failure, prints why and returns false. Either way, the caller finishes the document.
bool document_load(struct document *document, const char *path, stack_taker *take_stack,
                   void *user);
void document_finish(struct document *document);

// Parses a part, and frees its text. On failure, prints why and returns NULL.
json_t *document_take_part(struct document *document, enum by_key key, size_t index);
