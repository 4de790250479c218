// A route while it is put together, with room for its arrays.
#pragma once

#include "recording/format.h"

struct route_draft {
    struct route route;
    struct route_leg legs[MOST_LEGS];
    struct route_access accesses[MOST_LEGS * MOST_ACCESSES];
    struct source sources[MOST_WORDS];
};

static inline struct route *route_draft_begin(struct route_draft *draft)
{
    draft->route =
        (struct route){.legs = draft->legs, .accesses = draft->accesses, .sources = draft->sources};
    return &draft->route;
}

static inline const struct route *route_draft_adopt(struct route_draft *draft)
{
    struct route *route = &draft->route;

    for (unsigned i = 0; i < route->leg_count; i++)
        route->is_probed |= draft->legs[i].probes != 0;
    for (unsigned i = 1; i < route->words; i++)
        route->is_timed |= source_is_time(draft->sources[i].kind);
    return route_adopt(route);
}
