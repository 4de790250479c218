// Predicts the next path record, in the same way for the writer and the reader of a recording. Only
// mispredictions are stored.
#pragma once

#include "recording/xtr_format.h"
#include "util/array.h"
#include "util/hot.h"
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
    // The values of a path record are taken so many at a time, which spares the CPU most guesses at
    // their number.
    VALUE_STRIDE = 4,
    RECENT_TRACKS = 1 << 15,
    FOLLOWERS = 4,
};

// The paths that begin at one address, in the order of their definition.
struct junction {
    ARRAY(struct track *) tracks;
};

// A path, and what is known of its path records so far.
struct track {

    const uint64_t *later_pushes; // all but the first
    uint64_t last_address;
    struct track *followers[FOLLOWERS]; // for a reader: what has come next lately, by rank
    uint64_t start;
    uint64_t next;       // where it leads; or, if it has a target, where it led the last time
    uint64_t rsp_offset; // rsp at its end is this, plus the word `rsp_word`
    uint64_t first_push;
    uint32_t number, path_number; // in the recording; in the path table
    uint16_t rsp_word;
    uint16_t words, value_count;
    uint8_t instr_count;
    uint8_t rank;    // from 1; 0 if there are too many before it
    bool has_target; // its last word says where it leads
    bool returns;    // it ends with a return
    // What its other instructions do to the stack of return addresses.
    uint8_t pop_count, push_count;
    uint64_t values[]; // as they were the last time, and then filling for whole strides
};

// How the next path record is expected to begin.
struct outlook {
    uint64_t address, rsp;
    uint8_t depth; // the top of `return_addresses`; the latest one is just below it
};

// Zeroed, it is as at the start of a recording.
struct model {
    struct outlook outlook;
    uint64_t return_addresses[RETURN_RING + 1]; // the last is for a path that pushes nothing

    ARRAY(struct track *) tracks; // by number
    struct map junctions;         // by address
    struct track **recent; // for a reader: RECENT_TRACKS of them, by a hash of start and rank
    struct pool pool;
};

// `path` has at least one instruction, and a word for rsp.
struct track *model_add_path(struct model *model, const struct path *path);
void model_finish(struct model *model);

// As `condition ? one : other`, which the compiler might turn into a branch.
static inline uint64_t choose(bool condition, uint64_t one, uint64_t other)
{
    return other ^ ((one ^ other) & -(uint64_t)condition);
}

// Follows the track's calls and returns, and gives the address to which it is expected to lead.
// A loop over path records keeps its own copy of the outlook, which can then stay in registers.
// Whether a track calls or returns is as hard to guess as the program, so that takes no branch.
static inline uint64_t model_follow(struct model *model, struct outlook *outlook,
                                    const struct track *track)
{
    uint8_t depth = outlook->depth - track->pop_count;

    model->return_addresses[choose(track->push_count, depth, RETURN_RING)] = track->first_push;
    for (unsigned i = 1; RARELY(i < track->push_count); i++)
        model->return_addresses[(uint8_t)(depth + i)] = track->later_pushes[i - 1];
    outlook->depth = depth + track->push_count - track->returns;
    return choose(track->returns, model->return_addresses[outlook->depth], track->next);
}
