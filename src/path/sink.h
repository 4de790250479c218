// Where a run's results go. The engines know nothing of counters, filters or reports.
#pragma once

#include <stdbool.h>

#include <xtrace/counter.h>

#include "path/inventory.h"
#include "path/line_span.h"
#include "path/notice.h"
#include "path/path.h"

struct inline_models;
struct route_table;
struct step_observer;

// How much the engines record. Each level costs more than the one before.
enum detail {
    DETAIL_TALLIES,
    DETAIL_PROBES,    // tallies, and the path records along paths that have a probe
    DETAIL_PATH,      // all path records, and no tallies unless the sink `wants_tallies`
    DETAIL_ADDRESSES, // the same, with their accesses
};

// What the sink wants done with the program.
enum sink_wish {
    SINK_RUN_ON,
    SINK_RELEASE, // let the program finish untraced
    SINK_KILL,
};

// Calls that were made while no other was open, met no probe on their way, and returned 0 to their
// caller. The sink has had the path record of an earlier entry just like theirs.
struct call_sum {
    const struct xtrace_insn *entry;
    uint64_t argument, caller; // rdi and the word at rsp
    uint64_t count;
};

enum { SEVERAL_CALLS = 1 };

struct sink {
    void *user;
    struct inventory *inventory; // where the source keeps all that it delivers
    // A `rep` instruction is one execution here, whatever --rep says. `stepped` tells whether the
    // executions were single-stepped.
    void (*tally)(void *user, const struct xtrace_tally *tally, bool stepped);
    // Unless NULL, it takes sums of tallies, as XTRACE_WANTS_SUMS allows them, in place of most.
    void (*sum)(void *user, const struct xtrace_tally *sum, bool stepped);
    // Unless NULL, the sink holds on to no instruction and reads no displacement or immediate. The
    // engines then free those that the program has replaced, and use their numbers again.
    void (*retire)(void *user, const struct xtrace_insn *insn);
    // At DETAIL_TALLIES: a tally may name any thread, so one may hold the work of several.
    bool ignores_threads;
    // Called a few times a second, unless NULL. `instructions` is approximate; `where` is an
    // instruction that ran lately, or NULL.
    void (*progress)(void *user, uint64_t instructions, const struct xtrace_insn *where);
    struct step_observer *observer; // may be NULL

    // The callbacks below are for levels above DETAIL_TALLIES.
    enum detail detail;
    // At DETAIL_PROBES: keep each thread's clock, for PROBE_CLOCK and for notices. What is stepped
    // then always has a path record, and so has the first instruction of a thread, an image or a
    // signal handler.
    bool wants_clock;
    bool wants_frames;  // NOTICE_FRAME
    bool wants_tallies; // as well as every path record, which it then need not count
    // Unless NULL, the sink has no probes and wants every path, but a call of `records` may give it
    // bare records instead (route.h). At DETAIL_PROBES it has tallies as well.
    struct route_table *routes;
    // At DETAIL_PROBES, with no probes: see models/inline_models.h. May be NULL.
    struct inline_models *inline_models;
    bool models_want_addresses;
    // Which probes an instruction needs (enum probe); always the same for it. May be NULL.
    unsigned (*probes)(void *user, const struct xtrace_insn *insn);
    // Whole path records of one thread, in its order. A slow callback slows the program.
    void (*records)(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                    size_t count, bool stepped);
    // Unless NULL, the sink is at DETAIL_PROBES and wants to know of each line that a thread
    // accesses, at least once after any NOTICE_AREA that covers it. Paths with a probe, and all
    // that is stepped, have path records with addresses. The rest may come here, in no order.
    void (*spans)(void *user, const struct xtrace_thread *thread, const line_span *spans,
                  size_t count);
    // Unless NULL, the sink is at DETAIL_PROBES, and follows calls from PROBE_ENTRY to the return
    // with the same rsp. It needs no other path record while no call is open, and takes sums of
    // calls.
    void (*call_sum)(void *user, const struct xtrace_thread *thread, const struct call_sum *sum);
    // With that: the rsp of the thread's open call; or 0 for none, or SEVERAL_CALLS.
    uint64_t (*open_call)(void *user, const struct xtrace_thread *thread);
    void (*notice)(void *user, const struct notice *notice);
    // Unless NULL, it says how many of the run's next instructions, over all threads, need only be
    // counted. An engine may then give `unrecorded` a number in place of their path records. That
    // returns false if they do not end within the gap.
    uint64_t (*gap_ahead)(void *user);
    bool (*unrecorded)(void *user, const struct xtrace_thread *thread, uint64_t instructions);

    bool wants_regions; // a NOTICE_MARK for each XTRACE_BEGIN and XTRACE_END
    // Unless NULL, it may answer each client request, before the request's instructions are
    // delivered. Those that are marks then have a notice too.
    void (*answer)(void *user, struct client_request *request);
    bool obeys_requests; // if not, the first one brings a note about --marks=valgrind
    // Unless NULL, it is asked at each new image. False lets the process go.
    bool (*follows)(void *user, const struct xtrace_thread *thread);

    // If not NULL, where a callback may end the run early; that does not make it incomplete.
    // Results keep coming until the threads have stopped.
    const enum sink_wish *wish;
};

static inline bool sink_takes_tallies(const struct sink *sink)
{
    return sink->detail < DETAIL_PATH || sink->wants_tallies;
}

static inline bool sink_takes_records(const struct sink *sink)
{
    return sink->detail != DETAIL_TALLIES;
}

static inline bool sink_takes_every_path(const struct sink *sink)
{
    return sink->detail >= DETAIL_PATH || sink->inline_models || sink->routes;
}

static inline bool sink_takes_addresses(const struct sink *sink)
{
    return sink->detail == DETAIL_ADDRESSES || sink->models_want_addresses || sink->spans;
}

static inline bool sink_takes_values(const struct sink *sink)
{
    return sink->detail == DETAIL_ADDRESSES && sink->inventory->paths.has_values;
}

// The path along some instructions, as path_intern gives it; NULL if the sink has no use for it.
static inline const struct path *sink_path(const struct sink *sink, const struct path_instr *instrs,
                                           size_t count, bool unfinished)
{
    bool wanted = count && (sink_takes_every_path(sink) || sink->spans);

    for (size_t i = 0; i < count && !wanted; i++)
        wanted = instrs[i].probes;
    return wanted ? path_intern(&sink->inventory->paths, instrs, count, unfinished,
                                sink_takes_addresses(sink))
                  : NULL;
}
