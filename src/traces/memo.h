// What a format has worked out about each instruction, so that it does so once.
// A zeroed memo is empty.
#pragma once

#include <stddef.h>

#include <xtrace/insn.h>

#include "util/pool.h"

struct memo_entry {
    const char *bytes; // NULL until they are set
    size_t size;
};

struct memo {
    struct memo_entry *entries; // by the instruction's number
    size_t count;
    struct pool pool;
};

// Keeps a copy of the bytes, aligned for pointers.
struct memo_entry memo_set(struct memo *memo, const struct xtrace_insn *insn, const void *bytes,
                           size_t size);
void memo_finish(struct memo *memo);

static inline struct memo_entry memo_get(const struct memo *memo, const struct xtrace_insn *insn)
{
    return insn->number < memo->count ? memo->entries[insn->number] : (struct memo_entry){0};
}
