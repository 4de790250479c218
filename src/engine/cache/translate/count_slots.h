// Hands out count slots. A count slot is a 64-bit word that translated code increments. Each
// context of a cache has its own copy of every one.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/cache/translate/context_layout.h"
#include "util/array.h"

struct fragment;

enum { NO_COUNT_SLOT = 0, COUNT_SLOT_BLOCK = 512 };

// A filter that needs much memory takes the last count slots for it: the slot at which that begins,
// and how many they are.
#define SLOT_OF_LAST(type) ((uint32_t)(SLOT_OF_COUNT(MOST_COUNT_SLOTS) - sizeof(type)) & -4096U)
#define COUNT_SLOTS_FOR(type) \
    ((SLOT_OF_COUNT(MOST_COUNT_SLOTS) - SLOT_OF_LAST(type)) / sizeof(uint64_t))

struct count_slots {
    ARRAY(struct fragment *) owners; // by number; NULL for one that is not in use
    uint32_t next_hot;
    uint32_t reserved; // how many of the last are put to another use
    bool is_hot_block[MOST_COUNT_SLOTS / COUNT_SLOT_BLOCK + 1];
};

void count_slots_init(struct count_slots *count_slots);
void count_slots_finish(struct count_slots *count_slots);

// Whether that many more can be added.
bool count_slots_have_room(const struct count_slots *count_slots, unsigned count);

// Returns the number of a new count slot. Consecutive calls give consecutive numbers.
uint32_t count_slots_add(struct count_slots *count_slots, struct fragment *owner);

// The busy count slots of second translations lie in blocks of their own, which stay in the
// thread's CPU cache because they are dense and the profile does not read them.
uint32_t count_slots_add_hot(struct count_slots *count_slots, struct fragment *owner);
