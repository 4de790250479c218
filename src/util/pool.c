#include "util/pool.h"

#include <string.h>

#include "util/array.h"
#include "util/pool_blocks.h"

struct pool_block {
    struct pool_block *older;
    size_t size; // of the whole block
    char bytes[];
};

static void add_block(struct pool *pool, size_t at_least)
{
    size_t size = sizeof(struct pool_block) + at_least;
    struct pool_block *block = size > POOL_BLOCK_BYTES ? xcalloc(1, size) : pool_block_take();

    block->older = pool->newest;
    block->size = size > POOL_BLOCK_BYTES ? size : POOL_BLOCK_BYTES;
    *pool = (struct pool){.newest = block, .capacity = block->size - sizeof *block};
}

void *pool_take(struct pool *pool, size_t size)
{
    size = (size + sizeof(void *) - 1) & -sizeof(void *);
    if (!pool->newest || pool->used + size > pool->capacity)
        add_block(pool, size);
    pool->used += size;
    return memset(pool->newest->bytes + pool->used - size, 0, size);
}

void pool_finish(struct pool *pool)
{
    for (struct pool_block *block = pool->newest, *older; block; block = older) {
        older = block->older;
        if (block->size > POOL_BLOCK_BYTES)
            free(block);
        else
            pool_block_return(block);
    }
    *pool = (struct pool){0};
}
