#include "traces/memo.h"

#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

struct memo_entry memo_set(struct memo *memo, const struct xtrace_insn *insn, const void *bytes,
                           size_t size)
{
    if (insn->number >= memo->count) {
        size_t count = 2 * (size_t)insn->number + 1;

        memo->entries = xreallocarray(memo->entries, count, sizeof *memo->entries);
        memset(memo->entries + memo->count, 0, (count - memo->count) * sizeof *memo->entries);
        memo->count = count;
    }
    memo->entries[insn->number] =
        (struct memo_entry){memcpy(pool_take(&memo->pool, size), bytes, size), size};
    return memo->entries[insn->number];
}

void memo_finish(struct memo *memo)
{
    free(memo->entries);
    pool_finish(&memo->pool);
}
