// Makes a passage of its own out of the part of one that a filter lets through.
#pragma once

#include "recording/format.h"
#include "util/map.h"

// Legs from the first up to, but not including, the end. Rounds likewise, of a single leg.
struct portion {
    size_t first_leg, end_leg;
    uint64_t first_round, end_round;
};

// Zeroed, it is ready for use.
struct slicer {
    struct map routes; // by the whole route and the legs
    uint64_t passage[MOST_WORDS];
};

// Fills slicer->passage, and returns its route.
const struct route *slice(struct slicer *slicer, const uint64_t *passage, struct portion portion);

void slicer_finish(struct slicer *slicer);
