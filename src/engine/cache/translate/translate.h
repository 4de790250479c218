// Writing a fragment's code.
#pragma once

#include "engine/cache/translate/fragment_plan.h"

// The most that a planned fragment adds to its own zone, or to the cold one.
uint32_t translate_most_bytes(const struct fragment *fragment);

static inline struct zone *translate_zone(struct cache *cache, const struct fragment *fragment)
{
    return fragment->origin ? &cache->arena.hot : &cache->arena.warm;
}

// Writes a planned fragment at its zone's current place, and gives it its exits, unlinked.
void translate(struct cache *cache, struct fragment *fragment, const struct fragment_plan *plan);
