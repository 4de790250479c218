// Many small objects that are freed together, or never. A zeroed pool is empty.
#pragma once

#include <stddef.h>

struct pool {
    struct pool_block *newest;
    size_t used, capacity; // of the newest block
};

// Zeroed memory, aligned for pointers.
void *pool_take(struct pool *pool, size_t size) __attribute__((returns_nonnull));
// Frees all that was taken, and leaves the pool ready for use.
void pool_finish(struct pool *pool);
