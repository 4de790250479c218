// Tallies on their way to the sink, at the levels of detail that have them.
#pragma once

#include "engine/code/code.h"
#include "engine/task/task.h"

// For an instruction that ran at its own address, after path_log_begin. Ends its path record too.
void tally_step(struct thread *thread, struct code *code, const struct outcome *outcome);

// For what ran in the cache. A batch of one thread's tallies ends with tally_flush.
void tally_cached(struct thread *thread, struct code *code, struct xtrace_tally *tally);
void tally_flush(struct thread *thread);

// Says why, if the cache engine had to leave more than a trivial share of the run to be stepped.
void tally_explain_steps(const struct run *run);
