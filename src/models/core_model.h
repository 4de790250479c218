// The caches and branch predictors of one imaginary CPU core, by Cachegrind's rules.
//
// The caches are indexed by virtual address, replace the least recently used line, and take in a
// line that is written as they do one that is read. Only what misses a first level reaches the
// last, and nothing is thrown out of one level because it has left another. An access over several
// lines is one access, and misses if any of them does.
#pragma once

#include <stddef.h>

#include "models/model_settings.h"

struct cache_way {
    uint64_t line; // its number: an address without the bits that count bytes in a line
    uint64_t time; // of its last use
};

// I1 or D1. Nearly all accesses hit, so lines never move, and a hit is found without a search.
struct first_level {
    unsigned line_bits, way_count;
    uint64_t set_mask, hint_mask, time;
    struct cache_way *ways; // set after set
    uint32_t *
        hints; // by the low bits of a line's number: the index of the way that last had such a line
};

// Each set lists its lines' numbers plus 1, the latest first. Zeroed memory is thus an empty cache,
// and a thread that does little costs little.
struct last_level {
    unsigned line_bits, way_count;
    uint64_t set_mask;
    uint64_t *lines;
};

enum { HISTORY_BITS = 7, BRANCH_ADDRESS_BITS = 7, TARGET_COUNT = 512 };

struct predictors {
    unsigned history; // a bit for each of the last conditional branches: whether it was taken
    // From 0 to 3, by the low bits of a branch's address and then the history; 2 and 3 predict
    // "taken".
    uint8_t counters[1 << (BRANCH_ADDRESS_BITS + HISTORY_BITS)];
    uint64_t targets[TARGET_COUNT]; // the last one, by the low bits of an indirect branch's address
};

struct core_model {
    struct first_level instructions, data;
    struct last_level last;
    struct predictors predictors;
};

// It has caches only if the settings say so.
struct core_model *core_model_create(const struct model_settings *settings);
struct core_model *core_model_copy(const struct core_model *core,
                                   const struct model_settings *settings);
// The predictors keep what they have learnt.
void core_model_empty_caches(struct core_model *core, const struct model_settings *settings);
// Accepts NULL.
void core_model_destroy(struct core_model *core);

// Each of these makes an access, and returns whether it has missed.
bool first_level_misses_line(struct first_level *cache, uint64_t line);
bool first_level_misses(struct first_level *cache, uint64_t address, uint32_t size);
bool last_level_misses(struct last_level *cache, uint64_t address, uint32_t size);

// The way that most likely has the line. If it has, setting its `time` is all that a hit takes.
static inline struct cache_way *first_level_guess(const struct first_level *cache, uint64_t line)
{
    return &cache->ways[cache->hints[line & cache->hint_mask]];
}

// Where a conditional branch's counters begin.
static inline unsigned predictors_row(uint64_t address)
{
    return (address % (1 << BRANCH_ADDRESS_BITS)) << HISTORY_BITS;
}

// Learns from a conditional branch, and returns whether it was mispredicted. The history is apart
// so that a caller can keep it in a register.
static inline bool predictors_miss_direction(struct predictors *predictors, unsigned *history,
                                             unsigned row, unsigned taken)
{
    static const uint8_t next[4][2] = {{0, 1}, {0, 2}, {1, 3}, {2, 3}};
    uint8_t *counter = &predictors->counters[row + *history];
    unsigned before = *counter;

    *counter = next[before][taken];
    *history = (*history * 2 + taken) % (1 << HISTORY_BITS);
    return before >> 1 != taken;
}

// The same for an indirect branch.
static inline bool predictors_miss_target(struct predictors *predictors, uint64_t address,
                                          uint64_t target)
{
    uint64_t *last = &predictors->targets[address % TARGET_COUNT];
    bool missed = *last != target;

    *last = target;
    return missed;
}
