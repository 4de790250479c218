// Between the engines and the counters: applies --rep, the filters and --by to each tally, and
// fills a report.
#pragma once

#include "analysis/code_filter.h"
#include "analysis/places/places.h"
#include "analysis/selection.h"
#include "models/model_counters.h"
#include "models/model_settings.h"
#include "tables/report.h"

struct dispatcher_options {
    bool rep_each;
    bool inlined;                 // inlined functions have rows of their own
    bool sites;                   // keep costs by instruction
    struct code_filter *filter;   // may be NULL
    const window_list *windows;   // for --by=window
    struct model_settings models; // with a convention of Valgrind's, `rep_each` must be set
};

struct dispatcher;

// Starts the report's counters. It is broken down by the keys that are `present` in it, and must
// outlive the dispatcher. On failure, prints why and returns NULL.
struct dispatcher *dispatcher_create(struct report *report,
                                     const struct dispatcher_options *options);

// Counts a tally if it passes the code filter. `stepped` says that it was single-stepped.
void dispatcher_tally(struct dispatcher *dispatcher, const struct xtrace_tally *tally,
                      bool stepped);

// Whether nothing depends on where an instruction lies, so that dispatcher_sum may be used.
bool dispatcher_takes_sums(const struct dispatcher *dispatcher);
// Whether the result is the same whichever thread a tally names.
bool dispatcher_ignores_threads(const struct dispatcher *dispatcher);

// Counts a sum of the tallies of several instructions, with its `firsts` filled in. String
// instructions and undecoded ones need dispatcher_tally.
void dispatcher_sum(struct dispatcher *dispatcher, const struct xtrace_tally *tally, bool stepped);

// Counts the misses of the cache and branch models at an instruction, if it passes the code filter.
void dispatcher_misses(struct dispatcher *dispatcher, const struct xtrace_thread *thread,
                       const struct xtrace_insn *insn, const struct misses *misses);
// Whether the dispatcher or a plugin may keep a pointer to an xtrace_insn, or read its displacement
// or immediate.
bool dispatcher_keeps_insns(const struct dispatcher *dispatcher);
// Whether its rows or sites are named after functions.
bool dispatcher_names_code(const struct dispatcher *dispatcher);

// Forgets an instruction, whose number will be reused. Only if dispatcher_keeps_insns is false.
void dispatcher_retire(struct dispatcher *dispatcher, const struct xtrace_insn *insn);

const struct dispatcher_options *dispatcher_options(const struct dispatcher *dispatcher);

// The kinds of events that its counters ask for.
uint32_t dispatcher_wants(const struct dispatcher *dispatcher);

// Whether a counter has XTRACE_WANTS_STACKS.
bool dispatcher_wants_stacks(const struct dispatcher *dispatcher);

// Call this before the first events. The sieve knows which kinds they may be of.
struct event_sieve;
void dispatcher_use_sieve(struct dispatcher *dispatcher, struct event_sieve *sieve);

// Hands events that have passed the filters to the counters, each with its sheet.
void dispatcher_events(struct dispatcher *dispatcher, const struct xtrace_thread *thread,
                       const struct xtrace_event *events, size_t count);

// How much the cells of the call tree's columns have grown since the last call, in all sheets
// together, is added to `costs`.
void dispatcher_take_growth(struct dispatcher *dispatcher, uint64_t *costs);

// A site_call_taker (calls/totals.h) for a dispatcher that keeps sites.
void dispatcher_site_call(void *user, const struct xtrace_insn *site, struct code_place callee,
                          const struct xtrace_insn *callee_insn, uint64_t calls,
                          const uint64_t *inclusive);

// For --by=window: what comes next lies in the stretch that begins after `position` instructions.
void dispatcher_pass_edge(struct dispatcher *dispatcher, uint64_t position);

// An account keeps counts out of the report until it is known which row of --by=region they belong
// to, if any. Tallies and events go to the one in use.
struct account *dispatcher_open_account(struct dispatcher *dispatcher);
void dispatcher_use_account(struct dispatcher *dispatcher, struct account *account);
// Adds its counts to the report, or drops them if `row` is NULL. None is in use afterwards.
void dispatcher_close_account(struct dispatcher *dispatcher, struct account *account,
                              const char *row, uint64_t entries);

struct report *dispatcher_report(const struct dispatcher *dispatcher);

// After the last tally: sums the report's counts, and calls each counter's `finish`.
void dispatcher_conclude(struct dispatcher *dispatcher);

// Accepts NULL.
void dispatcher_destroy(struct dispatcher *dispatcher);
