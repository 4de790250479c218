#include "util/pool.h"

#include <stdlib.h>

#include "util/alloc.h"

enum {
    FIRST_BLOCK = 16 << 10,
    LARGEST_BLOCK = 1 << 20
};

struct pool_block {
    struct pool_block *older;
    char bytes[];
};

static void add_block(struct pool *pool, size_t at_least)
{
    size_t size = pool->capacity ? 2 * pool->capacity : FIRST_BLOCK;

    if (size > LARGEST_BLOCK)
        size = LARGEST_BLOCK;
    if (size < at_least)
        size = at_least;

    struct pool_block *block = xcalloc(1, sizeof *block + size);
    block->older = pool->newest;
    *pool = (struct pool){.newest = block, .capacity = size};
}

void *pool_take(struct pool *pool, size_t size)
{
    size = (size + sizeof(void *) - 1) & -sizeof(void *);
    if (!pool->newest || pool->used + size > pool->capacity)
        add_block(pool, size);
    pool->used += size;
    return pool->newest->bytes + pool->used - size;
}

void pool_finish(struct pool *pool)
{
    while (pool->newest) {
        struct pool_block *older = pool->newest->older;

        free(pool->newest);
        pool->newest = older;
    }
    *pool = (struct pool){0};
}
