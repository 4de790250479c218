// Where pools get their blocks of the usual size.
#pragma once

enum { POOL_BLOCK_BYTES = 64 << 10 };

// The block is not zeroed.
void *pool_block_take(void) __attribute__((returns_nonnull));
void pool_block_return(void *block);
