#include "models/miss_counts.h"

uint32_t miss_counts_index(struct miss_counts *counts, uintptr_t miss)
{
    uintptr_t known = (uintptr_t)map_get(&counts->indices, miss);
    size_t index = counts->all.count;

    if (known)
        return known - 1;
    ARRAY_RESERVE(counts->raised, index + 2);
    ARRAY_PUSH(counts->all, (struct miss_count){.miss = miss});
    if (miss_entry_kind(miss) < MISS_DIRECTION)
        ARRAY_PUSH(counts->all, (struct miss_count){.miss = miss + 1});
    map_put(&counts->indices, miss, (void *)(index + 1));
    return index;
}

void miss_counts_finish(struct miss_counts *counts)
{
    ARRAY_FINISH(counts->all);
    ARRAY_FINISH(counts->raised);
    map_finish(&counts->indices);
}
