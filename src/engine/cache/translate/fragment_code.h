// Writing a fragment's code.
#pragma once

#include "engine/cache/translate/fragment_plan.h"

// The most that a planned fragment adds to its own zone, or to the cold one.
uint32_t fragment_most_bytes(const struct fragment *fragment, const struct fragment_plan *plan);

static inline struct zone *fragment_zone(struct translator *translator,
                                         const struct fragment *fragment)
{
    return fragment->origin ? &translator->arena.hot : &translator->arena.warm;
}

// Writes a planned fragment at its zone's current place, and gives it its exits, unlinked.
void fragment_emit(struct translator *translator, struct fragment *fragment,
                   const struct fragment_plan *plan);
