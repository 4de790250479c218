// Counts path records, and turns the counts into tallies as seldom as it can.
//
// While one thread's path records keep coming they are counted in the pieces themselves. The counts
// move to that thread's struct thread_counts when another thread's records arrive.
#pragma once

#include "analysis/dispatcher.h"
#include "analysis/path_plan.h"
#include "models/miss_log.h"
#include "tables/stack_tree.h"
#include "util/map.h"

// What one thread has done and is yet to be tallied. Zeroed but for `thread`, it is empty.
struct thread_counts {
    const struct xtrace_thread *thread;
    struct map usages[2]; // by whether it was stepped, then by piece and node
    struct map misses;    // struct miss_sum
    struct pool pool;
};

struct piece_counts {
    struct dispatcher *dispatcher;       // NULL if its tallies come from elsewhere
    struct thread_counts *thread_counts; // of the thread that the pieces' `recent` counts belong to
    bool stepped;                        // the recent counts are of single-stepped instructions
    // If the counters' costs are wanted by call stack: the tree for them, and the node in it that
    // the
    // recent counts belong to.
    struct stack_tree *by_stack;
    uint32_t node;
    size_t kept; // how many counts have been moved to threads since this was set to 0
    ARRAY(struct piece *) used; // the pieces that have recent counts
    struct miss_log *miss_log;  // the misses that go with the recent counts; NULL without models
    struct dispatcher *miss_dispatcher; // for those; NULL to drop them
};

// Says whose path records come next.
void piece_counts_turn_to(struct piece_counts *piece_counts, struct thread_counts *thread_counts,
                          bool stepped);

// Says under which call stack the next pieces run.
void piece_counts_move_to(struct piece_counts *piece_counts, uint32_t node);

// Moves the misses in the log to the thread in hand. The argument is a struct piece_counts.
void piece_counts_post_misses(void *user);
// The slow path of piece_counts_count, for a piece that had no recent counts.
void piece_counts_note_use(struct piece_counts *piece_counts, struct piece *piece);

static inline void piece_counts_count(struct piece_counts *piece_counts, struct piece *piece)
{
    if (__builtin_expect(!piece->recent.records++, false))
        piece_counts_note_use(piece_counts, piece);
}

// Gives the dispatcher all the tallies of `thread_counts`, and leaves that empty.
void piece_counts_tally(struct piece_counts *piece_counts, struct thread_counts *thread_counts);

// Leaves it empty, with nothing tallied.
void piece_counts_drop(struct piece_counts *piece_counts, struct thread_counts *thread_counts);

void piece_counts_finish(struct piece_counts *piece_counts);
