// How to process the records of a path, worked out once for each path. The path is cut into pieces
// at the few instructions that have a role (roles.h). The instructions of one piece are all counted
// or all dropped.
#pragma once

#include <xtrace/counter.h>

#include "analysis/calls/call_steps.h"
#include "analysis/code_filter.h"
#include "analysis/roles.h"
#include "models/model_steps.h"
#include "util/array.h"
#include "util/pool.h"

// An event that is prepared in advance. Only its address depends on the path record.
struct pattern {
    struct xtrace_event event;
    struct formula address;
    uint8_t lane; // of a gather or scatter
};

// Totals over the path records that ran a piece. With ROLE_WORK, `work` sums the rounds or lanes,
// and `idle` counts the runs that made no round or, under a mask, had no lane.
struct usage {
    uint64_t records, work, idle;
};

// Consecutive instructions of a path, from `first` to `last` inclusive.
struct piece {
    uint16_t roles;  // enum role
    uint16_t weight; // how many instructions it counts as; 0 if the code filter rejects them
    uint16_t pattern_count;
    bool ends_path;
    uint8_t go_turn; // enum go_turn
    uint16_t first_rsp_word, last_rsp_word;
    uint32_t number;                            // dense, from 0
    uint64_t first_rsp_offset, left_rsp_offset; // for piece_first_rsp and piece_left_rsp
    const struct pattern *patterns;     // of its events; of one round, for a string instruction
    const struct branch_list *branches; // in their place, if wants_only_branches
    const struct path_instr *first, *last;
    struct usage recent; // counts that piece_counts.c has yet to move to their thread
    const struct path *path;
    const struct sync_routine *routine;    // with ROLE_SYNC_ENTRY
    struct call_step *call_step;           // if the planner has a step maker
    const struct model_steps *model_steps; // if it has models
};

struct path_plan {
    struct piece *pieces; // NULL until it is made
    uint32_t words;       // the length of each path record
    uint8_t instr_count;
    uint8_t weight; // the sum of the pieces' weights
    uint16_t roles; // the union of their roles
};

struct planner {
    const struct path_table *paths;
    uint32_t wants;             // the kinds of events to make patterns for
    struct code_filter *filter; // may be NULL
    struct role_finder *role_finder;
    const struct model_settings *models; // NULL for a run without any
    // If call stacks are followed piece by piece: what makes their steps, for the thread in hand.
    struct step_maker *step_maker;
    const struct xtrace_thread *thread;
    uint32_t piece_count;
    ARRAY(struct path_plan) plans; // by path
    struct pool pool;
};

// The slow path of planner_plan.
struct path_plan planner_make(struct planner *planner, uint64_t number);

// The plan for the path with this number. Pieces last as long as the planner. If there is no such
// path, `words` is UINT32_MAX.
static inline struct path_plan planner_plan(struct planner *planner, uint64_t number)
{
    if (__builtin_expect(number >= planner->plans.count || !planner->plans.items[number].pieces,
                         false))
        return planner_make(planner, number);
    return planner->plans.items[number];
}

// Makes a new piece from the instructions of `whole` from index `first` up to `end`. The code
// filter must accept `whole`.
struct piece *planner_cut(struct planner *planner, const struct piece *whole, size_t first,
                          size_t end);

// Discards the plans of paths through this address, because its roles have changed.
void planner_forget(struct planner *planner, uint64_t address);

void planner_finish(struct planner *planner);

// Whether the piece's instruction was interrupted, so that only its work counts.
static inline bool piece_is_unfinished(const struct piece *piece)
{
    return piece->ends_path && piece->path->unfinished;
}

static inline uint64_t rsp_before(const struct path_instr *instr, const uint64_t *record)
{
    return record[instr->rsp.word[0]] + instr->rsp.offset;
}

static inline uint64_t piece_first_rsp(const struct piece *piece, const uint64_t *record)
{
    return record[piece->first_rsp_word] + piece->first_rsp_offset;
}

// The value of rsp after a piece with ROLE_LEAVES.
static inline uint64_t piece_left_rsp(const struct piece *piece, const uint64_t *record)
{
    return record[piece->last_rsp_word] + piece->left_rsp_offset;
}

// The values of one of the instruction's probes.
static inline const uint64_t *probe_values(const struct path_instr *instr, enum probe probe,
                                           const uint64_t *record)
{
    return record + instr->probed + probe_words(instr->probes & (probe - 1));
}
