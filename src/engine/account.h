// Tallies on their way to the sink, at the levels of detail that have them.
#pragma once

#include "engine/journal.h"

// For an instruction that ran at its own address, after journal_begin. Ends its passage too.
void account_step(struct thread *thread, struct code *code, const struct outcome *outcome);

// For what ran in the cache. A batch of one thread's tallies ends with account_flush.
void account_tally(struct thread *thread, struct code *code, struct xtrace_tally *tally);
void account_flush(struct thread *thread);

// Says why, if the cache engine had to leave more than a trivial share of the run to be stepped.
void account_explain_steps(const struct run *run);
