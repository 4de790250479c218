#include "valgrind/wildcards.h"

#include <fnmatch.h>
#include <string.h>

static bool matches(const char *pattern, size_t length, const char *text)
{
    char *glob = xcalloc(2 * length + 1, 1), *end = glob;

    for (size_t i = 0; i < length; i++) {
        if (pattern[i] == '[' || pattern[i] == '\\')
            *end++ = '\\';
        *end++ = pattern[i];
    }

    bool is_match = fnmatch(glob, text, 0) == 0;
    free(glob);
    return is_match;
}

bool wildcards_match_any(const string_list *patterns, const char *text)
{
    ARRAY_FOR_EACH(pattern, *patterns) {
        if (matches(*pattern, strlen(*pattern), text))
            return true;
    }
    return false;
}

bool wildcards_match_listed(const char *patterns, const char *text)
{
    while (patterns && *patterns) {
        size_t length = strcspn(patterns, ",");

        if (matches(patterns, length, text))
            return true;
        patterns += length + (patterns[length] == ',');
    }
    return false;
}
