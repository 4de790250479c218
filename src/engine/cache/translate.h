// Writing a fragment's code.
#pragma once

#include "engine/cache/plan.h"

// The most that one leg adds to the hot or the cold stream, with its guard and its link.
enum {
    LEG_MOST_BYTES = 384
};

// Writes a planned fragment at the hot stream's current place, and gives it its exits, unlinked.
void translate(struct cache *cache, struct fragment *fragment, const struct plan *plan);
