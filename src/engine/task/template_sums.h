// Adding up the tallies of instructions that share a template, for a sink that takes sums. A large
// program has tens of instructions for each, which then need no records of their own.
#pragma once

#include "engine/task/task.h"

// False if the tally has to be delivered as it is.
bool template_sums_add(const struct run *run, struct code *code, const struct xtrace_tally *tally);

// Delivers what has been added since the last call, which was all this thread's.
void template_sums_deliver(struct thread *thread, bool stepped);
