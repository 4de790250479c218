// Handing out the numbers of counters. Each lane of a cache has a copy of every one.
#pragma once

#include "engine/cache/lane.h"

enum { NO_COUNTER = 0, COUNTER_BLOCK = 512 };

struct counters {
    ARRAY(struct fragment *) owners; // by number; NULL for one that is not in use
    uint32_t next_hot;
    bool is_hot_block[LANE_COUNTERS / COUNTER_BLOCK + 1];
};

void counters_init(struct counters *counters);
void counters_finish(struct counters *counters);

// Whether that many more can be added.
bool counters_have_room(const struct counters *counters, unsigned count);

// The numbers follow each other.
uint32_t counters_add(struct counters *counters, struct fragment *owner);

// The busy counters of second translations lie in blocks of their own, which stay in the thread's
// CPU cache because they are dense and the profile does not read them.
uint32_t counters_add_hot(struct counters *counters, struct fragment *owner);
