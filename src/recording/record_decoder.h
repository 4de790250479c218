// Decodes the bytes of a chunk's sections back into path records.
#pragma once

#include "recording/chunk.h"
#include "recording/model.h"

enum {
    EXPANDED_WORDS = 2048 // about as many come at once: few enough to stay in the cache
};

struct expansion {
    size_t count;
    uint64_t words[EXPANDED_WORDS + MOST_WORDS];
};

// Takes some of the next *left path records from cursors over an unpacked chunk's sections, and
// lowers *left. Returns false if the sections hold no such path records.
bool record_decode(struct model *model, struct cursor sections[SECTION_COUNT], uint64_t *left,
                   struct expansion *expansion);
