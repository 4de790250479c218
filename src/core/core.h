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

// Counts a tally if it passes the code filter. `stepped` says that it was single-stepped.
void core_tally(struct core *core, const struct xtrace_tally *tally, bool stepped);

// Whether nothing depends on where an instruction lies, so that core_sum may be used.
bool core_takes_sums(const struct core *core);

// Counts a tally that has its `firsts`. String instructions and undecoded ones need core_tally.
void core_sum(struct core *core, const struct xtrace_tally *tally, bool stepped);

// Whether it, or a plugin, may hold on to an instruction's record or read its constants.
bool core_keeps_records(const struct core *core);
// If not: forgets an instruction, whose number will be another's.
void core_retire(struct core *core, const struct xtrace_insn *insn);

const struct core_options *core_options(const struct core *core);

// The kinds of events that its counters ask for.
uint32_t core_wants(const struct core *core);

// Hands events that have passed the filters to the counters, each with its sheet.
void core_events(struct core *core, const struct xtrace_thread *thread,
                 const struct xtrace_event *events, size_t count);

// After the last tally: sums and finishes the report's counts.
void core_conclude(struct core *core);

// Accepts NULL.
void core_destroy(struct core *core);
