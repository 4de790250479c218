// What --isa and --repeatable held fixed in a run, and what they could not.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/array.h"

// One mnemonic in one function that the level lacks.
struct beyond {
    const char *mnemonic, *extension, *function, *module;
};

// Zeroed, it stands for an ordinary run. Its strings come from intern().
struct conditions {
    const char *level; // NULL for the host's CPU
    ARRAY(struct beyond) beyond;
    bool repeatable;
    uint64_t seed;
    ARRAY(const char *) unfixed;
};

void conditions_finish(struct conditions *conditions);
// These two intern the strings, and keep the list sorted and free of repeats.
void conditions_add_beyond(struct conditions *conditions, struct beyond beyond);
void conditions_add_unfixed(struct conditions *conditions, const char *what);
// For a sum of runs, which keeps a level or a seed only if they all had it.
void conditions_merge(struct conditions *sum, const struct conditions *other);
