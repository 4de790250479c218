// Path records to the bytes of a chunk's sections. record_decoder.h is the way back.
#pragma once

#include "recording/chunk.h"
#include "recording/model.h"

// Zeroed, it is as at the start of a recording.
struct record_encoder {
    struct model model;
    ARRAY(struct track *) tracks; // by number in the path table; NULL until it is added
    uint64_t instructions;        // in all path records so far
};

void record_encoder_add_path(struct record_encoder *record_encoder, const struct path *path);
void record_encoder_finish(struct record_encoder *record_encoder);

// Appends the path records that begin before `end`, up to the first along a path that has not been
// added. Moves *words past them, and returns how many they were.
size_t record_encode(struct record_encoder *record_encoder, struct chunk *chunk,
                     const uint64_t **words, const uint64_t *end);
