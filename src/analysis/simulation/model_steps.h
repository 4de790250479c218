// What some consecutive instructions of a path do to the cache and branch models, worked out in
// advance.
#pragma once

#include "models/model_settings.h"
#include "path/path.h"

// In all steps, `instr` is an index in the path.

// The path enters a line of code. Staying in one changes nothing in a cache.
struct fetch_step {
    uint64_t line : 56;
    uint64_t instr : 8;
};

struct access_step {
    struct formula address;
    uint32_t size;
    uint8_t instr, lane;
    uint8_t kind; // MISS_READ or MISS_WRITE
};

// A conditional branch.
struct direction_step {
    uintptr_t miss; // its entry for the miss log
    uint32_t row;   // see predictors_row
    uint32_t taken;
};

// An indirect jump or call.
struct target_step {
    const struct xtrace_insn *insn;
    uint16_t word; // of the path record
};

struct model_steps {
    uint16_t fetch_count, access_count, direction_count, target_count;
    const struct fetch_step *fetches;
    const struct direction_step *directions;
    const struct access_step *accesses;
    const struct target_step *targets;
    const struct path_instr *instrs; // of the path
};

// The steps of the instructions from `first` to `last` inclusive. A string instruction has those of
// its first round, without its branches.
const struct model_steps *model_steps_make(struct pool *pool, const struct model_settings *settings,
                                           const struct path *path, const struct path_instr *first,
                                           const struct path_instr *last);
