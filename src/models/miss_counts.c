#include "models/miss_counts.h"

uint32_t miss_counts_index(struct miss_counts *counts, uintptr_t miss)
{
    enum { PAIRS = MISS_DIRECTION / 2 }; // of kinds
    size_t key = (size_t)miss_entry_insn(miss)->number * PAIRS + miss_entry_kind(miss) / 2;

    while (counts->indices.count <= key)
        ARRAY_PUSH(counts->indices, 0);
    if (!counts->indices.items[key]) {
        ARRAY_RESERVE(counts->raised, counts->all.count + 2);
        ARRAY_RESERVE(counts->all, counts->all.count + 2);
        ARRAY_PUSH(counts->all, (struct miss_count){.miss = miss});
        counts->indices.items[key] = counts->all.count;
        ARRAY_PUSH(counts->all, (struct miss_count){.miss = miss + 1});
    }
    return counts->indices.items[key] - 1;
}

void miss_counts_finish(struct miss_counts *counts)
{
    ARRAY_FINISH(counts->all);
    ARRAY_FINISH(counts->raised);
    ARRAY_FINISH(counts->indices);
}
