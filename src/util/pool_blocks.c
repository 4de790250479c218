// Blocks are cut from huge pages, since taking ordinary pages one fault at a time would be a good
// part of a short run. They pass from pool to pool, and are never freed.
#include "util/pool_blocks.h"

#include <sys/mman.h>

#include "util/array.h"

enum { HUGE_PAGE_BYTES = 2 << 20 };

struct spare_block {
    struct spare_block *next;
};

// This is the allocator's own state, as malloc has it, so each thread has its own.
static _Thread_local ARRAY(char *) huge_pages;
static _Thread_local struct spare_block *spare_blocks;

void pool_block_return(void *block)
{
    struct spare_block *spare = block;

    spare->next = spare_blocks;
    spare_blocks = spare;
}

void *pool_block_take(void)
{
    if (!spare_blocks) {
        char *page = must_have(aligned_alloc(HUGE_PAGE_BYTES, HUGE_PAGE_BYTES));

        madvise(page, HUGE_PAGE_BYTES, MADV_HUGEPAGE);
        ARRAY_PUSH(huge_pages, page);
        pool_block_return(page);
        for (size_t at = POOL_BLOCK_BYTES; at < HUGE_PAGE_BYTES; at += POOL_BLOCK_BYTES)
            pool_block_return(page + at);
    }

    struct spare_block *block = spare_blocks;
    spare_blocks = block->next;
    return block;
}
