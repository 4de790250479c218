// The one way from the engines to the sink.
#pragma once

#include "engine/task.h"

// What one instruction did, in one go.
struct outcome {
    bool completed; // false for a string instruction or a gather that has more to do
    bool taken;
    uint64_t rounds, lanes;
};

// For an instruction that ran at its own address.
void account_step(struct thread *thread, struct code *code, const struct outcome *outcome);

// For what ran in the cache. Fills in the tally's instruction and thread.
void account_tally(struct thread *thread, struct code *code, struct xtrace_tally *tally);

// Says why, if the cache engine had to leave more than a trivial share of the run to be stepped.
void account_explain_steps(const struct run *run);
