// Path records to the bytes of a chunk's sections. record_decoder.h is the way back.
#pragma once

#include "recording/chunk.h"
#include "recording/model.h"

enum {
    ENCODED_WORDS = 1024, // about as many are taken at once: few enough to stay in the cache
    DIFFERENCES_ROOM = 2 * ENCODED_WORDS + MOST_WORDS
};

// Zeroed, it is as at the start of a recording.
struct record_encoder {
    struct model model;
    ARRAY(struct track *) tracks; // by number in the path table; NULL until it is added
    // Their `words`, or 0. To find the next path record, this is one load less than the track.
    ARRAY(uint16_t) lengths;
    uint64_t instructions; // in all path records so far

    // Room to work in.
    uint64_t detours[DIFFERENCES_ROOM], steps[DIFFERENCES_ROOM];
    uint64_t last_record[MOST_WORDS + VALUE_STRIDE];
};

void record_encoder_add_path(struct record_encoder *record_encoder, const struct path *path);
void record_encoder_finish(struct record_encoder *record_encoder);

// Appends some of the path records that begin before `end`, and none from the first along a path
// that has not been added. Moves *words past them, and returns how many they were.
size_t record_encode(struct record_encoder *record_encoder, struct buffer sections[SECTION_COUNT],
                     const uint64_t **words, const uint64_t *end);
