// Writing a fragment's code.
#pragma once

#include "engine/cache/plan.h"

// The most that a planned fragment adds to the hot or the cold stream.
uint32_t translate_most_bytes(const struct fragment *fragment);

// Writes a planned fragment at the hot stream's current place, and gives it its exits, unlinked.
void translate(struct cache *cache, struct fragment *fragment, const struct plan *plan);
