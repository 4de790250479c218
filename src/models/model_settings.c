#include "models/model_settings.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

enum { KIB = 1 << 10, MIB = 1 << 20 };

static const char *const level_names[] = {[LEVEL_I1] = "I1", [LEVEL_D1] = "D1", [LEVEL_LL] = "LL"};

static bool is_power_of_two(uint32_t number)
{
    return __builtin_popcount(number) == 1;
}

const char *cache_shape_fault(enum cache_level level, struct cache_shape shape)
{
    if (!is_power_of_two(shape.line) || shape.line < 16 || shape.line > 4096)
        return "the line must be a power of two from 16 to 4096 bytes";
    if (shape.ways < 1 || shape.ways > MOST_WAYS)
        return "there must be 1 to 1024 ways";
    if (level == LEVEL_LL && shape.size > 1024 * MIB)
        return "the last level can have 1024M at most";
    if (level != LEVEL_LL && shape.size > 8 * MIB)
        return "a first level can have 8M at most";
    if (shape.size < 2 * shape.line)
        return "the size must be two lines or more";
    if (shape.size % (shape.line * shape.ways) || !is_power_of_two(cache_shape_sets(shape)))
        return "the number of sets, SIZE / (WAYS * LINE), must be a power of two";
    return NULL;
}

// Moves *text past the number and the character `end`. Too large a number reads as UINT32_MAX.
static bool read_number(const char **text, char end, uint32_t *number)
{
    char *rest;

    if (!isdigit((unsigned char)**text))
        return false;

    unsigned long long value = strtoull(*text, &rest, 10);
    int letter = tolower((unsigned char)*rest);
    uint32_t unit = letter == 'k' ? KIB : letter == 'm' ? MIB : 1;

    rest += unit > 1;
    *number = value > UINT32_MAX / unit ? UINT32_MAX : value * unit;
    *text = rest + 1;
    return *rest == end;
}

// `seen` has a bit for each level that the list has named so far.
static char *parse_item(struct cache_shape *shapes, const char *item, unsigned *seen)
{
    for (unsigned level = 0; level < CACHE_LEVELS; level++) {
        struct cache_shape *shape = &shapes[level];

        if (strncmp(item, level_names[level], 2) != 0 || item[2] != '=')
            continue;

        const char *rest = item + 3;
        if (!read_number(&rest, ':', &shape->size) || !read_number(&rest, ':', &shape->ways) ||
            !read_number(&rest, '\0', &shape->line))
            break;
        if (*seen & 1U << level)
            return xasprintf("%s is given twice", level_names[level]);
        *seen |= 1U << level;

        const char *fault = cache_shape_fault(level, *shape);
        return fault ? xasprintf("no cache has the shape %s: %s", item, fault) : NULL;
    }
    return xasprintf(
        "a cache is I1, D1 or LL and then =SIZE:WAYS:LINE, as in D1=48k:12:64, not '%s'", item);
}

static char *parse_list(struct cache_shape *shapes, const char *text)
{
    char *list = xstrdup(text), *rest = list, *fault = NULL;
    unsigned seen = 0;

    while (rest && !fault)
        fault = parse_item(shapes, strsep(&rest, ","), &seen);
    free(list);
    return fault;
}

char *cache_shapes_parse(struct cache_shape shapes[CACHE_LEVELS], const char *text)
{
    char *fault = parse_list(shapes, DEFAULT_CACHE_SHAPES);

    return fault ? fault : parse_list(shapes, text);
}

char *cache_shapes_describe(const struct cache_shape shapes[CACHE_LEVELS])
{
    char items[CACHE_LEVELS][48];

    for (unsigned level = 0; level < CACHE_LEVELS; level++) {
        struct cache_shape shape = shapes[level];
        uint32_t unit = shape.size % MIB == 0 ? MIB : shape.size % KIB == 0 ? KIB : 1;

        snprintf(items[level], sizeof *items, "%s=%u%s:%u:%u", level_names[level],
                 shape.size / unit,
                 unit == MIB   ? "M"
                 : unit == KIB ? "k"
                               : "",
                 shape.ways, shape.line);
    }
    return xasprintf("%s,%s,%s", items[LEVEL_I1], items[LEVEL_D1], items[LEVEL_LL]);
}
