// Finds where two runs first differ in a branch or an address. Each thread is compared with the
// one of the same number, so neither scheduling nor the cuts between paths matter.
#pragma once

#include "analysis/listener.h"

struct divergence {
    bool found;
    uint32_t thread;        // the first that differs
    uint64_t other_threads; // how many more do
    uint64_t instructions;  // of that thread, up to the difference; without one, of all threads
    struct xtrace_event events[2]; // of each run; `insn` is NULL where its thread has no more
};

// Feeds run 0 or 1 to the listener, which may give up once it has what it needs. `again` is set the
// second time for a run. Returns false, having said why, if the run cannot be had.
typedef bool run_feeder(void *user, unsigned run, bool again, const struct listener *listener);

// Returns false, with the cause printed, if the runs could not be compared.
bool divergence_find(struct divergence *divergence, run_feeder *feed, void *user);
