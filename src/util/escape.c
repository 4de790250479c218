#include "util/escape.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

// The length of the well-formed UTF-8 character at `at`, or 0.
static size_t character_length(const unsigned char *at)
{
    if (at[0] < 0x80)
        return 1;
    if (at[0] < 0xc2 || at[0] > 0xf4)
        return 0;

    // The second byte's range rules out overlong forms, surrogates and values past U+10FFFF.
    unsigned low = at[0] == 0xe0 ? 0xa0 : at[0] == 0xf0 ? 0x90 : 0x80;
    unsigned high = at[0] == 0xed ? 0x9f : at[0] == 0xf4 ? 0x8f : 0xbf;
    if (at[1] < low || at[1] > high)
        return 0;

    size_t length = at[0] < 0xe0 ? 2 : at[0] < 0xf0 ? 3 : 4;
    for (size_t i = 2; i < length; i++) {
        if ((at[i] & 0xc0) != 0x80)
            return 0;
    }
    return length;
}

static bool is_control(const unsigned char *at)
{
    return at[0] < 0x20 || at[0] == 0x7f || (at[0] == 0xc2 && at[1] < 0xa0);
}

char *escape_into(char *result, const char *text, bool controls)
{
    char *end = result;

    for (const unsigned char *at = (const unsigned char *)text; *at;) {
        size_t length = controls && is_control(at) ? 0 : character_length(at);

        if (length) {
            end = mempcpy(end, at, length);
            at += length;
        } else {
            end += snprintf(end, sizeof "\\xNN", "\\x%02x", *at++);
        }
    }
    *end = '\0';
    return result;
}

char *escape_invalid(const char *text)
{
    return escape_into(xcalloc(ESCAPED_SIZE(strlen(text)), 1), text, false);
}

char *escape_controls(const char *text)
{
    return escape_into(xcalloc(ESCAPED_SIZE(strlen(text)), 1), text, true);
}

json_t *json_text(const char *text)
{
    char *valid = escape_invalid(text);
    json_t *string = must_have(json_string(valid));

    free(valid);
    return string;
}
