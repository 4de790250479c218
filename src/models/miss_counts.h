// The cache misses that translated code reports, counted by instruction. That code is planned in
// advance, so each miss knows the index of its count, and takes no search as in the miss log.
#pragma once

#include "models/miss_log.h"
#include "util/array.h"

struct miss_count {
    uintptr_t miss; // as in the miss log
    uint64_t count;
};

// Zeroed, it is empty.
struct miss_counts {
    ARRAY(struct miss_count) all;
    ARRAY(uint32_t) indices; // each plus 1, by the instruction's number and the kind
    ARRAY(uint32_t) raised;  // the indices of the counts that are not 0; it has room for all
};

// For a miss in a first level. The next index is that of the miss in the last.
uint32_t miss_counts_index(struct miss_counts *counts, uintptr_t miss);
void miss_counts_finish(struct miss_counts *counts);

static inline void miss_counts_raise(struct miss_counts *counts, uint32_t index)
{
    if (!counts->all.items[index].count++)
        counts->raised.items[counts->raised.count++] = index;
}
