// Code that records passages. Each value is put aside in the lane as it becomes known, and the exit
// copies those of its route into the ring. A thread that stops in between has them all at hand.
#pragma once

#include "engine/cache/emitter.h"

// The route along a fragment's first legs, or NULL if the sink has no use for it.
// `taken` is about the last of them.
const struct route *record_route(const struct cache *cache, const struct fragment *fragment,
                                 unsigned done, bool taken, bool unfinished);

// Puts aside what must be known before a leg runs.
void record_before_leg(struct emitter *emitter, struct fragment *fragment, unsigned index);

// Copies an exit's passage into the ring, through rcx and `scratch`. The last instruction commits.
void record_passage(struct emitter *emitter, const struct route *route, enum general scratch);

// Leaves 0 in rcx unless the ring is full.
void record_test_ring(struct zone *out);

// Stores the time stamp counter, with rax and rdx borrowed.
void record_time(struct zone *out, uint32_t slot);

// The most that record_passage writes.
static inline uint32_t record_most_bytes(const struct route *route)
{
    return route ? 80 + 17 * route->words : 0;
}
