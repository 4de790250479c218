#include "tables/conditions.h"

#include <string.h>

#include "tables/intern.h"

void conditions_finish(struct conditions *conditions)
{
    ARRAY_FINISH(conditions->beyond);
    ARRAY_FINISH(conditions->unfixed);
}

static int compare_beyond(const void *left_pointer, const void *right_pointer)
{
    const struct beyond *left = left_pointer, *right = right_pointer;
    int order = strcmp(left->module, right->module);

    order = order ? order : strcmp(left->function, right->function);
    order = order ? order : strcmp(left->mnemonic, right->mnemonic);
    return order ? order : strcmp(left->extension, right->extension);
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

// Where an item belongs among sorted ones; SIZE_MAX if it is there already.
static size_t place_for(const void *item, const void *items, size_t count, size_t size,
                        int (*compare)(const void *, const void *))
{
    size_t low = 0;

    while (low < count) {
        size_t middle = low + (count - low) / 2;
        int order = compare(item, (const char *)items + middle * size);

        if (!order)
            return SIZE_MAX;
        if (order < 0)
            count = middle;
        else
            low = middle + 1;
    }
    return low;
}

void conditions_add_beyond(struct conditions *conditions, struct beyond beyond)
{
    struct beyond kept = {intern(beyond.mnemonic), intern(beyond.extension),
                          intern(beyond.function), intern(beyond.module)};
    size_t at = place_for(&kept, conditions->beyond.items, conditions->beyond.count, sizeof kept,
                          compare_beyond);

    if (at != SIZE_MAX)
        ARRAY_SPLICE(conditions->beyond, at, 0, &kept, 1);
}

void conditions_add_unfixed(struct conditions *conditions, const char *what)
{
    const char *kept = intern(what);
    size_t at = place_for(&kept, conditions->unfixed.items, conditions->unfixed.count, sizeof kept,
                          compare_texts);

    if (at != SIZE_MAX)
        ARRAY_SPLICE(conditions->unfixed, at, 0, &kept, 1);
}

void conditions_merge(struct conditions *sum, const struct conditions *other)
{
    if (sum->level != other->level)
        sum->level = NULL;
    sum->repeatable &= other->repeatable && sum->seed == other->seed;
    ARRAY_FOR_EACH(beyond, other->beyond)
        conditions_add_beyond(sum, *beyond);
    ARRAY_FOR_EACH(what, other->unfixed)
        conditions_add_unfixed(sum, *what);
}
