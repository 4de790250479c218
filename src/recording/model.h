// Predicts the next path record, in the same way for the writer and the reader of a recording. Only
// mispredictions are stored.
#pragma once

#include "recording/xtr_format.h"
#include "util/array.h"
#include "util/map.h"
#include "util/pool.h"

// A path record's byte in SECTION_PATH.
enum {
    // The path's rank among those that begin at the expected address. If it is 0, SECTION_DETOURS
    // says which path it is.
    PATH_RANK = 0x3f,
    PATH_OTHER_RSP = 0x40,
    PATH_OTHER_TARGET = 0x80,
};

enum {
    RSP_WORD = 1,
    FIRST_VALUE_WORD = 2,
    RETURN_RING = 256, // indexed by a uint8_t, which wraps
};

// The paths that begin at one address, in the order of their definition.
struct junction {
    ARRAY(struct track *) tracks;
};

// A path, and what is known of its path records so far.
struct track {
    uint64_t start;
    uint64_t next; // where it leads; or, if it has a target, where it led the last time
    const struct junction *next_junction; // unless it has a target
    uint64_t rsp_offset;                  // rsp at its end is this, plus the word `rsp_word`
    uint32_t number, path_number;         // in the recording; in the path table
    uint16_t rsp_word;
    uint16_t words, value_count, instr_count;
    uint8_t rank;    // from 1; 0 if there are too many before it
    bool has_target; // its last word says where it leads
    bool returns;    // it ends with a return
    // What its other instructions do to the stack of return addresses.
    uint8_t pop_count, push_count;
    bool moves_stack; // it pops, pushes or returns
    const uint64_t *pushes;
    uint64_t last_address;
    uint64_t values[]; // as they were the last time
};

// How the next path record is expected to begin.
struct outlook {
    uint64_t address, rsp;
    uint8_t depth; // the top of `return_addresses`; the latest one is just below it
};

// Zeroed, it is as at the start of a recording.
struct model {
    struct outlook outlook;
    uint64_t return_addresses[RETURN_RING];

    ARRAY(struct track *) tracks; // by number
    struct map junctions;         // by address
    struct pool pool;
};

// `path` has at least one instruction, and a word for rsp.
struct track *model_add_path(struct model *model, const struct path *path);
void model_finish(struct model *model);

// Follows the track's calls and returns, and gives the address to which it is expected to lead.
// A loop over path records keeps its own copy of the outlook, which can then stay in registers.
static inline uint64_t model_follow(struct model *model, struct outlook *outlook,
                                    const struct track *track)
{
    if (!track->moves_stack)
        return track->next;
    outlook->depth -= track->pop_count;
    for (unsigned i = 0; i < track->push_count; i++)
        model->return_addresses[outlook->depth++] = track->pushes[i];
    return track->returns ? model->return_addresses[--outlook->depth] : track->next;
}
