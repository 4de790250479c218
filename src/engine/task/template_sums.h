// Adds up the tallies of instructions that share a template, for a sink that takes sums. A large
// program has tens of instructions for each template, which then need no records of their own.
#pragma once

#include "engine/code/code.h"
#include "util/array.h"

// Zeroed, it is empty.
struct template_sums {
    ARRAY(struct xtrace_tally) by_template;
    ARRAY(uint32_t) pending; // the templates whose sums are not 0
};

// False if the tally has to be delivered as it is.
bool template_sums_add(struct template_sums *sums, struct code *code,
                       const struct xtrace_tally *tally);
// Delivers what has been added since the last call, which was all this thread's.
void template_sums_deliver(struct template_sums *sums, const struct sink *sink,
                           const struct xtrace_thread *thread, bool stepped);
void template_sums_finish(struct template_sums *sums);
