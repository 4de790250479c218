// Where a run's results go. The engines know nothing of counters, filters or reports.
#pragma once

#include <stdbool.h>

#include <xtrace/counter.h>

struct sink {
    void *user;
    // A `rep` instruction is one execution here, whatever --rep says. `stepped` tells whether the
    // executions were single-stepped.
    void (*tally)(void *user, const struct xtrace_tally *tally, bool stepped);
    // Called a few times a second, unless NULL. `instructions` is approximate; `where` is an
    // instruction that ran lately, or NULL.
    void (*progress)(void *user, uint64_t instructions, const struct xtrace_insn *where);
};
