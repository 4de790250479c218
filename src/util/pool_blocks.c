// Blocks are cut from slabs, whose pages are asked for in one call: a fault for each would be a
// good part of a short run. Huge pages would be faster still, but for the virtual machines that
// hand free memory back to their host, where they take five times as long. Blocks pass from pool to
// pool, and are never freed.
#include "util/pool_blocks.h"

#include <sys/mman.h>

#include "util/array.h"

enum { SLAB_BYTES = 256 << 10, SLAB_ALIGNMENT = 4096 };

struct spare_block {
    struct spare_block *next;
};

// This is the allocator's own state, as malloc has it, so each thread has its own.
static _Thread_local ARRAY(char *) slabs;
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
        char *slab = must_have(aligned_alloc(SLAB_ALIGNMENT, SLAB_BYTES));

        madvise(slab, SLAB_BYTES, MADV_POPULATE_WRITE);
        ARRAY_PUSH(slabs, slab);
        pool_block_return(slab);
        for (size_t at = POOL_BLOCK_BYTES; at < SLAB_BYTES; at += POOL_BLOCK_BYTES)
            pool_block_return(slab + at);
    }

    struct spare_block *block = spare_blocks;
    spare_blocks = block->next;
    return block;
}
