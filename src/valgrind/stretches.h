// Paths, cut into *stretches*: consecutive instructions during which the call stack stays as it is.
#pragma once

#include "models/model_steps.h"
#include "valgrind/costs.h"
#include "valgrind/graph_nodes.h"

// How a stretch's last instruction may change the call stack.
enum transfer {
    TRANSFER_NONE,
    TRANSFER_CALL,
    TRANSFER_RETURN,
    TRANSFER_JUMP,    // an indirect one, or one to a function's entry
    TRANSFER_SYSCALL, // it may end a signal handler
};

struct path_stretch {
    uint64_t fixed[FIXED_EVENTS];    // what one run along it costs, apart from `has_work`
    const struct model_steps *steps; // NULL without models
    uint64_t memo_key;               // for call_graph_costs
    struct stretch_costs *memo;
    const struct path_instr *first;
    struct graph_function *function; // of its first instruction; NULL for Cachegrind
    uint32_t number;                 // dense, from 0
    uint8_t length;
    uint8_t block_count; // how many of Valgrind's basic blocks end in it
    uint8_t last_block;  // the index at which its last instruction's block begins, or 0
    uint8_t transfer;    // enum transfer
    bool is_entry, ends_block, ends_path;
    bool has_work; // it is one string instruction, gather or scatter
    bool is_unfinished;
};

// Zeroed but for the first two, it has none.
struct stretch_table {
    struct graph_nodes *nodes;
    const struct path_table *paths;
    ARRAY(struct path_stretch *) by_path; // the first of each, or NULL
    uint32_t count;
    struct pool pool;
};

// The slow path of stretches_of.
struct path_stretch *stretches_make(struct stretch_table *table, const struct path *path);

static inline struct path_stretch *stretches_of(struct stretch_table *table,
                                                const struct path *path)
{
    if (path->number < table->by_path.count && table->by_path.items[path->number])
        return table->by_path.items[path->number];
    return stretches_make(table, path);
}

// What an instruction costs each time: for a string instruction each round, and for a gather or
// scatter with one lane.
struct costs instruction_costs(const struct settings *settings, const struct xtrace_op *op);

// What a stretch that `has_work` costs in one path record, misses aside.
struct costs stretch_work_costs(const struct settings *settings, const struct path_stretch *stretch,
                                const uint64_t *record);

// Whether it is a direct jump that stays out of other functions' entries, for --collect-jumps.
bool is_plain_jump(const struct xtrace_insn *insn);

void stretch_table_finish(struct stretch_table *table);
