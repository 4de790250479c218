// Makes a path record of its own out of the part of one that a filter lets through.
#pragma once

#include "recording/path_draft.h"
#include "recording/xtr_format.h"
#include "util/map.h"

// A range of a path's instructions, and a range of rounds if it is a single string instruction. The
// ends are exclusive.
struct portion {
    size_t first_instr, end_instr;
    uint64_t first_round, end_round;
};

// Zeroed but for `paths`, it is ready for use.
struct slicer {
    struct path_table *paths;
    struct path_draft draft;
    struct map slices; // by the whole path and the instructions
    uint64_t record[MOST_WORDS];
};

// Fills slicer->record, and returns its path.
const struct path *slice(struct slicer *slicer, const uint64_t *record, struct portion portion);

void slicer_finish(struct slicer *slicer);
