// A route is all that a count by basic blocks needs of a path: which blocks it runs through, and
// how far. A block runs from wherever control arrives to the next branch or system call.
//
// A *bare record* stands for one run along a route. It is a word with the route's number, all
// bits inverted, so that it cannot be taken for the start of a path record.
#pragma once

#include "path/path.h"

// The last of some instructions. Zeroed, it has ended its block.
struct block_end {
    uint64_t address;
    uint8_t length; // 0 if it is a branch
};

// A signal or a filter breaks a block too. The rounds of a string instruction do not.
static inline bool block_goes_on(struct block_end end, uint64_t address)
{
    return end.length && (address == end.address + end.length || address == end.address);
}

static inline struct block_end block_end_at(const struct xtrace_insn *insn)
{
    return (struct block_end){insn->address,
                              insn->op->branch == XTRACE_NO_BRANCH ? insn->op->length : 0};
}

struct block_run {
    uint32_t block;  // dense, from 1; the same for all that begin with the same instruction
    uint32_t length; // in instructions
};

// Its first run belongs to the block before it instead, if that goes on.
struct route {
    const struct xtrace_insn *first;
    struct block_end end;
    uint32_t number; // dense, from 0
    uint16_t length, run_count;
    struct block_run runs[];
};

// Zeroed, it is empty.
struct route_table {
    const struct route **items; // by number
    size_t count, capacity;
    struct map interned;      // by a hash
    struct map blocks;        // their numbers, by that of the first instruction
    ARRAY(uint32_t) of_paths; // by a path's number: 1 more than its route's, or 0 if not known
    struct pool pool;
};

// A route in the making. Zeroed, it has no instructions.
struct route_draft {
    const struct xtrace_insn *first;
    struct block_end end;
    unsigned length, run_count;
    struct block_run runs[PATH_MOST_INSTRS];
};

// Call this for each instruction with which the draft's last block does not go on, before adding
// it.
void route_begin_block(struct route_table *table, struct route_draft *draft,
                       const struct xtrace_insn *insn);

static inline void route_add(struct route_draft *draft, struct block_end instruction)
{
    draft->runs[draft->run_count - 1].length++;
    draft->length++;
    draft->end = instruction;
}

// The bare record for a draft that is not empty. Equal routes have the same.
uint64_t route_intern(struct route_table *table, const struct route_draft *draft);

// The bare record for the instructions that a path completes, of which there must be one at least.
uint64_t route_of_path(struct route_table *table, const struct path *path);

// NULL if the word is no bare record.
static inline const struct route *route_of(const struct route_table *table, uint64_t record)
{
    return ~record < table->count ? table->items[~record] : NULL;
}

void route_table_finish(struct route_table *table);
