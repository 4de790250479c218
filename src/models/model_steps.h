// What some consecutive instructions of a path do to the cache and branch models, worked out in
// advance.
#pragma once

#include "models/model_settings.h"
#include "path/path_layout.h"

// An access, or a fetch. A line of code that the same steps have left as the latest of its set is
// not fetched again, since that would change nothing; so a fetch may cover only a part of its
// instruction.
struct cache_step {
    uint64_t offset; // these three are a struct formula, packed
    uint16_t word[3];
    uint8_t scale[3];
    uint8_t instr; // an index in the path
    uint8_t lane;
    uint8_t kind;  // MISS_FETCH, MISS_READ or MISS_WRITE
    uint8_t level; // LEVEL_I1 or LEVEL_D1
    uint8_t line_bits;
    uint16_t size;
};

static inline uint64_t cache_step_address(const struct cache_step *step, const uint64_t *record)
{
    uint64_t address = step->offset + record[step->word[0]] * step->scale[0] +
                       record[step->word[1]] * step->scale[1];

    return __builtin_expect(step->scale[2], 0) ? address + record[step->word[2]] * step->scale[2]
                                               : address;
}

// A conditional branch.
struct direction_step {
    uintptr_t miss; // its entry for the miss log
    uint32_t row;   // see predictors_row
    uint32_t taken;
};

// An indirect jump or call.
struct target_step {
    uintptr_t miss;
    uint16_t row;  // in the predictors' `targets`
    uint16_t word; // of the path record
};

// A string instruction has the steps of its first round, without its branches.
struct model_steps {
    uint16_t cache_count, direction_count, target_count;
    const struct cache_step *caches;
    const struct direction_step *directions;
    const struct target_step *targets;
    const struct path_instr *instrs; // of the path
};

// Room for the steps of any path.
struct step_room {
    struct cache_step caches[PATH_MOST_INSTRS * (1 + INSTR_MOST_ACCESSES)];
    struct direction_step directions[PATH_MOST_INSTRS];
    struct target_step targets[PATH_MOST_INSTRS];
};

// The steps of the instructions from `first` to `last` inclusive. They point into `room`.
struct model_steps model_steps_find(struct step_room *room, const struct model_settings *settings,
                                    const struct path *path, const struct path_instr *first,
                                    const struct path_instr *last);
// The same, lasting as long as the pool.
const struct model_steps *model_steps_make(struct pool *pool, const struct model_settings *settings,
                                           const struct path *path, const struct path_instr *first,
                                           const struct path_instr *last);
