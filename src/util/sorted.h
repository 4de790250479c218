// Binary search in an ARRAY that ascends by an unsigned key.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct sorted {
    char *items;
    size_t count, item_size, key_offset, key_size;
};

// An array of numbers, and one of structures whose key is `member`.
#define SORTED(array) SORTED_AT(array, 0, sizeof *(array).items)
#define SORTED_BY(array, member) \
    SORTED_AT(array, offsetof(__typeof__(*(array).items), member), sizeof((array).items->member))
#define SORTED_AT(array, offset, size) \
    ((struct sorted){(char *)(array).items, (array).count, sizeof *(array).items, offset, size})

// How many keys are at or below the limit: the index of the first that is above it.
static inline size_t sorted_count_up_to(struct sorted sorted, uint64_t limit)
{
    size_t low = 0, high = sorted.count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        uint64_t key = 0; // little-endian, so a narrower key fills its low bytes

        memcpy(&key, sorted.items + middle * sorted.item_size + sorted.key_offset, sorted.key_size);
        if (key <= limit)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

// The last item whose key is at or below the limit, or NULL.
static inline void *sorted_last_up_to(struct sorted sorted, uint64_t limit)
{
    size_t count = sorted_count_up_to(sorted, limit);

    return count ? sorted.items + (count - 1) * sorted.item_size : NULL;
}
