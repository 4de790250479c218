// Arrays of structures that begin with a uint64_t start address, and are sorted by it.
#pragma once

#include <stddef.h>
#include <stdint.h>

// The last item that starts at or before the address, or NULL.
#define LAST_STARTING_BY(array, address) \
    last_starting_by((array).items, (array).count, sizeof *(array).items, address)

static inline void *last_starting_by(void *items, size_t count, size_t size, uint64_t address)
{
    size_t low = 0, high = count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (*(const uint64_t *)((char *)items + middle * size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (char *)items + (low - 1) * size : NULL;
}
