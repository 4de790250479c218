// Keeps counts apart for --by=region, and holds them back for --marks=valgrind.
//
// A *period* is what a process does up to its next dump or zeroing. Only then is it known which row
// the counts go to, if any. Without client requests, the whole run is one period. A period has an
// account of the dispatcher for each named region that is entered during it.
#pragma once

#include "analysis/piece_counts.h"
#include "analysis/regions/nesting.h"
#include "analysis/savepoint.h"

// Zeroed, it is empty.
struct period {
    struct map shares;         // by named region
    struct loose_costs growth; // what it has added outside its accounts, up to the savepoint
    uint64_t began_at;         // `tallyings` + 1 when it first counted; or 0
};

// What all periods have in common. Zeroed but for the first three, it is ready.
struct periods {
    struct dispatcher *dispatcher;
    struct piece_counts *piece_counts;
    struct savepoint savepoint;
    struct period *saved; // the one that has counted since the savepoint, or NULL
    uint64_t tallyings;   // how often periods_tally has made loose costs final
    ARRAY(struct held_counts *) held;
    bool warned;
};

// Makes the dispatcher count for this region of the period. Returns where the thread's pieces are
// to be counted, which lasts until the next call of any function here.
struct thread_counts *period_turn_to(struct periods *periods, struct period *period,
                                     const struct named_region *region,
                                     const struct xtrace_thread *thread);

// Call this before counting in a period that may be zeroed.
void period_note_use(struct periods *periods, struct period *period);

void period_count_entry(struct periods *periods, struct period *period,
                        const struct named_region *region);

// These two leave the period empty. A `label` of NULL is for what no dump has claimed.
void period_dump(struct periods *periods, struct period *period, const char *label);
void period_zero(struct periods *periods, struct period *period);
// Frees it, with nothing counted.
void period_finish(struct periods *periods, struct period *period);

// Gives the dispatcher all tallies that are held back. Call stacks may then be renumbered.
void periods_tally(struct periods *periods);

void periods_finish(struct periods *periods);
