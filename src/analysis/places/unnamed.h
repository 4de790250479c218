// The tallies of generated code that has no name yet. They wait, since the name says which row they
// belong to. Those of one instruction and thread are added up meanwhile.
#pragma once

#include <xtrace/counter.h>

#include "util/array.h"
#include "util/pool.h"

// Zeroed, it is empty.
struct unnamed {
    ARRAY(struct waiting_tally *) by_insn; // lists, by the instruction's number
    struct waiting_tally *unused;
    struct pool pool;
};

typedef void tally_taker(void *user, const struct xtrace_tally *tally, bool stepped);

// Whether the tally is of generated code that has no name so far.
bool tally_lacks_name(const struct xtrace_tally *tally);

// Keeps the tally if it has to wait.
bool unnamed_keep(struct unnamed *unnamed, const struct xtrace_tally *tally, bool stepped);

// Gives up the tallies of the instruction with that number, and of all instructions.
void unnamed_release(struct unnamed *unnamed, uint32_t number, tally_taker *take, void *user);
void unnamed_release_all(struct unnamed *unnamed, tally_taker *take, void *user);

void unnamed_finish(struct unnamed *unnamed);
