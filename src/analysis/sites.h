// Costs by instruction, for the callgrind format.
#pragma once

#include "analysis/places/namesakes.h"
#include "analysis/places/places.h"
#include "tables/report.h"

// A set of tables for each instruction would be too large. A site (one instruction) keeps only the
// headline cells (tables/counts.h), measured as their growth while its tallies are added.
struct site_keeper {
    headline_list headlines;
    struct map sites; // by instruction number
    struct map calls; // struct kept_call, by a hash
    struct namesakes namesakes;
    ARRAY(struct xtrace_tally) generated; // the first tally of each site in generated code
};

void site_keeper_init(struct site_keeper *keeper, const counter_list *counters);
void site_keeper_finish(struct site_keeper *keeper);

// To be called before and after the counters add a tally to `counts`.
struct site *site_keeper_begin(struct site_keeper *keeper, struct report *report,
                               const struct xtrace_tally *tally, const struct counts *counts);
void site_keeper_end(const struct site_keeper *keeper, struct site *site,
                     const struct counts *counts);

// Adds to the report's calls from `site` to the function that holds `callee`. If that is
// generated, `callee_insn` is the instruction there.
void site_keeper_add_call(struct site_keeper *keeper, struct report *report,
                          const struct xtrace_insn *site, struct code_place callee,
                          const struct xtrace_insn *callee_insn, uint64_t calls,
                          const uint64_t *inclusive);

// After the run: gives generated code the names that it has by now.
void site_keeper_name_generated(const struct site_keeper *keeper);
