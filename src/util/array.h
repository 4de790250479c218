// Growable arrays. A zeroed one is empty; growing moves the items.
#pragma once

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

#define COUNT_OF(fixed) (sizeof(fixed) / sizeof((fixed)[0]))

#define ARRAY(type)              \
    struct {                     \
        __typeof__(type) *items; \
        size_t count, capacity;  \
    }

#define ARRAY_PUSH(array, ...)                                                           \
    do {                                                                                 \
        (array).items = array_make_room((array).items, (array).count, &(array).capacity, \
                                        sizeof(__typeof__(*(array).items)));             \
        (array).items[(array).count] = (__VA_ARGS__);                                    \
        (array).count++;                                                                 \
    } while (0)

// Makes room for that many items in all.
#define ARRAY_RESERVE(array, wanted)                                                            \
    do {                                                                                        \
        while ((array).capacity < (wanted))                                                     \
            (array).items = array_make_room((array).items, (array).capacity, &(array).capacity, \
                                            sizeof(__typeof__(*(array).items)));                \
    } while (0)

// Replaces `removed` items from index `at` on with `added` ones from `source`, which lies
// elsewhere.
#define ARRAY_SPLICE(array, at, removed, source, added)                                         \
    do {                                                                                        \
        ARRAY_RESERVE(array, (array).count - (removed) + (added));                              \
        array_splice((char *)(array).items, &(array).count, sizeof *(array).items, at, removed, \
                     source, added);                                                            \
    } while (0)

// Declares `item` as a pointer to each item in turn.
#define ARRAY_FOR_EACH(item, array)                          \
    for (__typeof__ (&*(array).items)(item) = (array).items; \
         (item) && (item) < (array).items + (array).count; (item)++)

// Removes the first item that equals `value`. The last item takes its place.
#define ARRAY_REMOVE(array, value)                                   \
    do {                                                             \
        for (size_t at_ = 0; at_ < (array).count; at_++) {           \
            if ((array).items[at_] == (value)) {                     \
                (array).items[at_] = (array).items[--(array).count]; \
                break;                                               \
            }                                                        \
        }                                                            \
    } while (0)

#define ARRAY_FINISH(array) \
    (free((array).items), (array).items = NULL, (array).count = (array).capacity = 0)

static inline void *array_make_room(void *items, size_t count, size_t *capacity, size_t item_size)
{
    if (count < *capacity)
        return items;

    size_t larger = count ? 2 * count : 8;
    items = xreallocarray(items, larger, item_size);
    *capacity = larger; // only now, so that the array stays sound if there is no memory
    return items;
}

static inline void array_splice(char *items, size_t *count, size_t item_size, size_t at,
                                size_t removed, const void *source, size_t added)
{
    if (added != removed)
        memmove(items + (at + added) * item_size, items + (at + removed) * item_size,
                (*count - at - removed) * item_size);
    if (added)
        memcpy(items + at * item_size, source, added * item_size);
    *count += added - removed;
}

#define ARRAY_SORT(array, compare) \
    ((array).count ? qsort((array).items, (array).count, sizeof *(array).items, compare) : (void)0)
