#include "cli/values.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

// Moves *text past the number.
static bool take_number(const char **text, uint64_t largest, uint64_t *number)
{
    char *end;

    if (!isdigit((unsigned char)**text))
        return false;
    errno = 0;
    *number = strtoull(*text, &end, 10);
    *text = end;
    return !errno && *number <= largest;
}

bool parse_number(const char *text, uint64_t largest, uint64_t *number)
{
    return take_number(&text, largest, number) && !*text;
}

bool parse_count(const char *text, uint64_t *count)
{
    static const char suffixes[] = "kMG";

    if (!take_number(&text, UINT64_MAX, count))
        return false;
    if (!*text)
        return true;

    const char *suffix = text[1] ? NULL : strchr(suffixes, *text);
    for (const char *at = suffixes; suffix && at <= suffix; at++) {
        if (__builtin_mul_overflow(*count, 1000, count))
            return false;
    }
    return suffix;
}

bool parse_percent(const char *text, long double *percent)
{
    const char *after_digits = text + strspn(text, "0123456789.");
    char *end;

    *percent = strtold(text, &end);
    return end != text && end == after_digits && !end[*end == '%'];
}

static bool parse_cpu_mask(const char *digits, cpu_set_t *cpus)
{
    size_t length = strlen(digits);

    if (4 * length > CPU_SETSIZE || digits[strspn(digits, "0123456789abcdefABCDEF")])
        return false;
    for (size_t cpu = 0; cpu < 4 * length; cpu++) {
        const char digit[] = {digits[length - 1 - cpu / 4], '\0'};

        if (strtoul(digit, NULL, 16) >> cpu % 4 & 1)
            CPU_SET(cpu, cpus);
    }
    return CPU_COUNT(cpus) > 0;
}

bool parse_cpus(const char *text, cpu_set_t *cpus)
{
    CPU_ZERO(cpus);
    if (strncasecmp(text, "0x", 2) == 0)
        return parse_cpu_mask(text + 2, cpus);

    for (;; text++) {
        uint64_t first, last;

        if (!take_number(&text, CPU_SETSIZE - 1, &first))
            return false;
        last = first;
        if (*text == '-') {
            text++;
            if (!take_number(&text, CPU_SETSIZE - 1, &last) || last < first)
                return false;
        }
        for (uint64_t cpu = first; cpu <= last; cpu++)
            CPU_SET(cpu, cpus);
        if (*text != ',')
            return !*text;
    }
}

// Moves *text past the tag and the character that must follow it.
static bool parse_tag(const char **text, char follower, uint32_t *tag)
{
    char *end;
    unsigned long long value = strtoull(*text, &end, 16);
    bool good = isxdigit((unsigned char)**text) && value <= UINT32_MAX && *end == follower;

    *tag = value;
    *text = end + 1;
    return good;
}

bool parse_tags(const char *text, uint32_t *first, uint32_t *second)
{
    return parse_tag(&text, ',', first) && parse_tag(&text, '\0', second);
}

char *describe_choices(const char *const *choices)
{
    char *list = xstrdup(*choices);

    while (*++choices) {
        char *longer = xasprintf("%s%s%s", list, choices[1] ? ", " : " or ", *choices);

        free(list);
        list = longer;
    }
    return list;
}
