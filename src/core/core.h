// Between the engines and the counters: applies --rep, the filters and --by to each tally, and
// fills a report.
#pragma once

#include "core/code_filter.h"
#include "report/report.h"

struct core_options {
    bool rep_each;
    bool sites;                 // keep costs by instruction
    struct code_filter *filter; // may be NULL
};

struct core;

// Starts the report's counters. It is broken down by the keys that are `present` in it, and must
// outlive the core. On failure, prints why and returns NULL.
struct core *core_create(struct report *report, const struct core_options *options);

// The `tally` of a struct sink whose `user` is a core.
void core_tally(void *user, const struct xtrace_tally *tally, bool stepped);

// After the last tally: sums and finishes the report's counts.
void core_conclude(struct core *core);

// Accepts NULL.
void core_destroy(struct core *core);
