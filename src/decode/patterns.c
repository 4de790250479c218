#include "decode/patterns.h"

#include <assert.h>
#include <fnmatch.h>
#include <string.h>

static bool word_matches(const char *word, size_t length, const char *name)
{
    char pattern[32];
    size_t same = 0;

    while (same < length && word[same] == name[same])
        same++;
    if (same == length)
        return name[same] == '\0';
    if (word[same] != '*' && word[same] != '?' && word[same] != '[')
        return false;
    assert(length < sizeof(pattern));
    memcpy(pattern, word, length);
    pattern[length] = '\0';
    return fnmatch(pattern + same, name + same, 0) == 0;
}

bool patterns_match(const char *patterns, const char *name)
{
    for (const char *word = patterns;;) {
        const char *end = strchrnul(word, ' ');

        if (word_matches(word, end - word, name))
            return true;
        if (!*end)
            return false;
        word = end + 1;
    }
}
