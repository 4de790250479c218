// The caches and branch predictors of one imaginary CPU core, by Cachegrind's rules.
//
// The caches are indexed by virtual address, replace the least recently used line, and take in a
// line that is written as they do one that is read. Only what misses a first level reaches the
// last, and nothing is thrown out of one level because it has left another. An access over several
// lines is one access, and misses if any of them does.
#pragma once

#include <stddef.h>

#include "models/model_settings.h"

// Nearly all accesses hit a first level. So lines never move there, and a hit is found without a
// search: a hint leads to the way, and all that changes is the way's time.
struct cache_way {
    uint64_t start; // the address of its line
    uint64_t time;  // of its last use, and never 0
};

enum { HINT_BITS = 12, HINT_COUNT = 1 << HINT_BITS };

struct first_level {
    unsigned line_bits, way_count, set_mask;
    uint32_t first_way; // its sets lie one after another from there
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
    // Whether each of the last conditional branches was taken, the latest in the highest bit.
    uint64_t history;
    // From 0 to 3, by the low bits of a branch's address and then the history; 2 and 3 predict
    // "taken".
    uint8_t counters[1 << (BRANCH_ADDRESS_BITS + HISTORY_BITS)];
    uint64_t targets[TARGET_COUNT]; // the last one, by the low bits of an indirect branch's address
};

// The part of a core that is busy all the time. Translated code works it in place. The program
// could overwrite it there, so nothing in it is trusted as an index.
struct core_front {
    uint64_t time; // later than any way's
    struct predictors predictors;
    // For I1 and D1, by the low bits of a line's number: the way of the line that was used last of
    // all with those bits. It is an offset in bytes, to which the core's `hint_bias` is added.
    uint32_t hints[2][HINT_COUNT];
    struct cache_way ways[]; // of I1, then of D1, and then unused ones up to a power of two
};

struct core_model {
    struct core_front *front; // `own_front`, unless it has been moved
    uint32_t hint_bias;       // spares translated code an addition
    uint32_t hint_mask;       // keeps a hint within the ways
    struct first_level first[2];
    struct last_level last;
    struct core_front *own_front;
};

struct first_level first_level_of(const struct model_settings *settings, enum cache_level level);
size_t core_front_size(const struct model_settings *settings);

// It has caches only if the settings say so.
struct core_model *core_model_create(const struct model_settings *settings);
struct core_model *core_model_copy(const struct core_model *core,
                                   const struct model_settings *settings);
// The predictors keep what they have learnt.
void core_model_empty_caches(struct core_model *core, const struct model_settings *settings);
// Makes it as good as new.
void core_model_reset(struct core_model *core, const struct model_settings *settings);
// From now on the front is kept at `home`; with NULL, in the core's own memory again.
void core_model_move_front(struct core_model *core, const struct model_settings *settings,
                           struct core_front *home, uint32_t hint_bias);
// Accepts NULL.
void core_model_destroy(struct core_model *core);

// Each of these makes an access, and returns whether it has missed.
bool first_level_misses(struct core_model *core, enum cache_level level, uint64_t address,
                        uint32_t size);

bool last_level_search(struct last_level *cache, uint64_t address, uint32_t size);

static inline uint64_t *last_level_set(const struct last_level *cache, uint64_t line)
{
    return cache->lines + (line & cache->set_mask) * cache->way_count;
}

// The same as last_level_search, but quick for a line that is the latest of its set.
static inline bool last_level_misses(struct last_level *cache, uint64_t address, uint32_t size)
{
    uint64_t line = address >> cache->line_bits;

    if (*last_level_set(cache, line) == line + 1 &&
        (address + size - 1) >> cache->line_bits == line)
        return false;
    return last_level_search(cache, address, size);
}

// The way that most likely has the line of an address.
static inline struct cache_way *core_model_guess(const struct core_model *core, unsigned level,
                                                 unsigned line_bits, uint64_t address)
{
    uint32_t hint = core->front->hints[level][(address >> line_bits) % HINT_COUNT];

    return (struct cache_way *)((char *)core->front->ways +
                                ((hint - core->hint_bias) & core->hint_mask));
}

// Where a conditional branch's counters begin.
static inline unsigned predictors_row(uint64_t address)
{
    return (address % (1 << BRANCH_ADDRESS_BITS)) << HISTORY_BITS;
}

static inline unsigned predictors_history(const struct predictors *predictors)
{
    return predictors->history % (1 << HISTORY_BITS);
}

static inline unsigned history_after(unsigned history, unsigned taken)
{
    return history >> 1 | taken << (HISTORY_BITS - 1);
}

// Learns from a conditional branch, and returns whether it was mispredicted. The history is apart
// so that a caller can keep it in a register.
static inline bool predictors_miss_direction(struct predictors *predictors, unsigned *history,
                                             unsigned row, unsigned taken)
{
    static const uint8_t next[4][2] = {{0, 1}, {0, 2}, {1, 3}, {2, 3}};
    uint8_t *counter = &predictors->counters[row + *history];
    unsigned before = *counter % 4;

    *counter = next[before][taken];
    *history = history_after(*history, taken);
    return before >> 1 != taken;
}

// The same for an indirect branch.
static inline bool predictors_miss_target(struct predictors *predictors, unsigned row,
                                          uint64_t target)
{
    uint64_t *last = &predictors->targets[row];
    bool missed = *last != target;

    *last = target;
    return missed;
}
