// Watching the count slots of running threads, to translate anew what runs often.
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
    ARRAY(uint64_t) seen; // by count slot
    ARRAY(struct fragment *) hot;
    uint32_t next_count_slot, changes;
    uint8_t scan;
    bool is_warming;
    uint64_t pause, due;
};

// Does a few microseconds of that, if any is due. Returns the time at which more is.
uint64_t profile_work(struct cache *cache, uint64_t now);

void profile_finish(struct profile *profile);
