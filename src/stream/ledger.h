// Counts passages, and turns the counts into tallies as seldom as it can.
//
// While one thread's passages keep coming they are counted in the pieces themselves. The counts
// move to that thread's account when another's come.
#pragma once

#include "core/core.h"
#include "stream/plan.h"
#include "util/map.h"

// What one thread has done and is yet to be tallied. Zeroed but for `thread`, it is empty.
struct account {
    const struct xtrace_thread *thread;
    struct map usages[2]; // by whether it was stepped, then by piece
    struct pool pool;
};

struct ledger {
    struct core *core;       // NULL if its tallies come from elsewhere
    struct account *account; // whose the recent counts are
    bool stepped;
    ARRAY(struct piece *) used; // the pieces that have recent counts
};

// Says whose passages come next.
void ledger_turn_to(struct ledger *ledger, struct account *account, bool stepped);

void ledger_note_use(struct ledger *ledger, struct piece *piece);

static inline void ledger_count(struct ledger *ledger, struct piece *piece)
{
    if (__builtin_expect(!piece->recent.passages++, false))
        ledger_note_use(ledger, piece);
}

// Gives the core all of the account's tallies, and leaves it empty.
void ledger_settle(struct ledger *ledger, struct account *account);

void ledger_finish(struct ledger *ledger);
