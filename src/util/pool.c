#include "util/pool.h"

#include <string.h>
#include <sys/mman.h>

#include "util/array.h"

enum { BLOCK_BYTES = 64 << 10, HUGE_PAGE_BYTES = 2 << 20 };

struct pool_block {
    struct pool_block *older;
    size_t size; // of the whole block
    char bytes[];
};

// Blocks of the usual size are cut from huge pages, since taking ordinary pages one fault at a time
// would be a good part of a short run. They pass from pool to pool, and are never freed.
// This is the allocator's own state, as malloc has it, so each thread has its own.
static _Thread_local ARRAY(char *) huge_pages;
static _Thread_local struct pool_block *spare_blocks;

static struct pool_block *take_usual_block(void)
{
    if (!spare_blocks) {
        char *page = must_have(aligned_alloc(HUGE_PAGE_BYTES, HUGE_PAGE_BYTES));

        madvise(page, HUGE_PAGE_BYTES, MADV_HUGEPAGE);
        ARRAY_PUSH(huge_pages, page);
        for (size_t at = 0; at < HUGE_PAGE_BYTES; at += BLOCK_BYTES) {
            struct pool_block *block = (struct pool_block *)(page + at);

            block->older = spare_blocks;
            spare_blocks = block;
        }
    }

    struct pool_block *block = spare_blocks;
    spare_blocks = block->older;
    return block;
}

static void add_block(struct pool *pool, size_t at_least)
{
    size_t size = sizeof(struct pool_block) + at_least;
    struct pool_block *block = size > BLOCK_BYTES ? xcalloc(1, size) : take_usual_block();

    block->older = pool->newest;
    block->size = size > BLOCK_BYTES ? size : BLOCK_BYTES;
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
        if (block->size > BLOCK_BYTES) {
            free(block);
        } else {
            block->older = spare_blocks;
            spare_blocks = block;
        }
    }
    *pool = (struct pool){0};
}
