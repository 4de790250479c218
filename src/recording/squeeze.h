// Passages to the bytes of a chunk's sections. expand.h is the way back.
#pragma once

#include "recording/chunk.h"
#include "recording/model.h"

// Zeroed, it is as at the start of a recording.
struct squeezer {
    struct model model;
    ARRAY(struct track *) tracks; // by number in all_routes; NULL until it is added
    uint64_t instructions;        // in all passages so far
};

void squeezer_add_route(struct squeezer *squeezer, const struct route *route);
void squeezer_finish(struct squeezer *squeezer);

// Appends the passages that begin before `end`, up to the first along a route that has not been
// added. Moves *words past them, and returns how many they were.
size_t squeeze(struct squeezer *squeezer, struct chunk *chunk, const uint64_t **words,
               const uint64_t *end);
