// Finds hot fragments by scanning the count slots of running threads, and has them translated a
// second time.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/cache/translate/fragment.h"
#include "util/array.h"

struct cache;

// Zeroed, it has seen nothing.
struct profile {
    struct thread_context *contexts[4]; // the ones that this scan reads
    unsigned context_count;
    ARRAY(uint64_t) seen;         // each count slot's value when it was last noted
    ARRAY(struct fragment *) hot; // fragments that wait for their second translation
    uint32_t next_count_slot;     // where this scan goes on
    uint64_t effort;              // the nanoseconds that it has taken
    uint8_t scan;                 // the number of this scan, modulo 256
    bool is_warming;              // this scan has seen a hot first translation run
    uint64_t pause, due;          // nanoseconds between scans; when the next one begins
};

// Scans or translates for a few microseconds, if that is due. Returns when to call it again.
uint64_t profile_work(struct cache *cache, uint64_t now);

// A scan passes over small changes. This takes note of all that there are in one fragment.
void profile_catch_up(struct cache *cache, const struct fragment *fragment);
void profile_finish(struct profile *profile);
