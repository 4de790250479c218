// Text from outside (paths, arguments, symbols) made safe to print.
#pragma once

#include <jansson.h>
#include <stdbool.h>

// Valid UTF-8, which the caller frees: each byte that is not part of a character becomes \xNN.
char *escape_invalid(const char *text);

// The same, and one line that cannot steer a terminal: control characters become \xNN too.
char *escape_controls(const char *text);

// A new JSON string, with the text as escape_invalid gives it.
json_t *json_text(const char *text);

#define ESCAPED_SIZE(length) (4 * (length) + 1)

// As escape_controls if `controls` is set, or else escape_invalid, but writes into
// ESCAPED_SIZE(strlen(text)) bytes at `result`, which it returns.
char *escape_into(char *result, const char *text, bool controls);
