// The misses of the cache and branch models, on their way to the report. They are first listed one
// by one, which takes no search and no branch, and then added up by instruction.
#pragma once

#include "models/model_counters.h"
#include "util/map.h"
#include "util/pool.h"

enum { MISS_LOG_ENTRIES = 2048 };

// Zeroed, it is empty.
struct miss_log {
    size_t count;
    uintptr_t entries[MISS_LOG_ENTRIES];
};

_Static_assert(MISS_KINDS <= _Alignof(struct xtrace_insn), "the kind fits in a pointer's low bits");

static inline uintptr_t miss_entry(const struct xtrace_insn *insn, enum miss_kind kind)
{
    return (uintptr_t)insn + kind;
}

static inline enum miss_kind miss_entry_kind(uintptr_t entry)
{
    return entry % MISS_KINDS;
}

static inline const struct xtrace_insn *miss_entry_insn(uintptr_t entry)
{
    return (const struct xtrace_insn *)(entry - miss_entry_kind(entry));
}

// The misses of one instruction under one call stack.
struct miss_sum {
    const struct xtrace_insn *insn;
    uint32_t node;
    struct misses misses;
};

// Empties the log into a map of struct miss_sum, taking new ones from the pool. Returns how many it
// has taken.
size_t miss_log_add_up(struct miss_log *log, uint32_t node, struct map *sums, struct pool *pool);
