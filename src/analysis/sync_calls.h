// A thread's calls of pthread routines, as events.
#pragma once

#include "analysis/batch.h"
#include "path/sink.h"

struct open_call {
    const struct xtrace_insn *entry;
    uint64_t rsp;
    const struct sync_routine *routine;
    uint64_t object, third_argument, caller, futex_waits, waited; // as in struct xtrace_sync
};

enum {
    // A signal handler makes a call within a call; longjmp and cancellation leave one open.
    MOST_OPEN_CALLS = 8
};

// Zeroed, it has none open.
struct sync_calls {
    size_t count;
    struct open_call open[MOST_OPEN_CALLS]; // the newest last
};

// Before a piece with ROLE_SYNC_ENTRY. What one routine calls to do its work is not reported.
void sync_calls_enter(struct sync_calls *calls, struct role_finder *role_finder,
                      struct batch *batch, const struct piece *piece, const uint64_t *record);

// After a piece with ROLE_SYNC_RETURN, while a call is open.
void sync_calls_return(struct sync_calls *calls, struct batch *batch, const struct piece *piece,
                       const uint64_t *record);

// After a piece with ROLE_FUTEX, while a call is open.
void sync_calls_note_wait(struct sync_calls *calls, const struct piece *piece,
                          const uint64_t *record);

// Announces the calls as one, whose events have the number of the others as their `size`. Only the
// built-in counter knows of that.
void sync_calls_add_sum(struct role_finder *role_finder, struct batch *batch,
                        const struct call_sum *sum);
