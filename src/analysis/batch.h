// Gathers one thread's events, and hands them to the counters and the listeners.
#pragma once

#include "analysis/branch_list.h"
#include "analysis/dispatcher.h"
#include "analysis/event_sieve.h"
#include "analysis/line_filter.h"
#include "analysis/listener.h"
#include "analysis/path_plan.h"

enum {

    BATCH_SYNCS = 128,
};

struct batch {
    struct dispatcher *dispatcher;
    const struct listener *listeners;
    size_t listener_count;
    struct line_filter *line_filter; // NULL unless all events are accesses that may be left out
    struct batch_values *values;     // NULL unless they are wanted
    bool failed;                     // a listener has failed, so none is called again

    const struct xtrace_thread *thread;
    size_t count, sync_count;
    struct xtrace_event events[BATCH_EVENTS];
    struct xtrace_sync syncs[BATCH_SYNCS];
    struct event_sieve sieve;
};

// Delivers the events so far. It must be called before `thread` changes.
void batch_flush(struct batch *batch);

// Tells the listeners of a window's edge. The batch must be empty.
void batch_pass_edge(struct batch *batch, uint64_t position);

static inline void batch_add(struct batch *batch, struct xtrace_event event)
{
    if (batch->count == BATCH_EVENTS)
        batch_flush(batch);
    batch->events[batch->count++] = event;
}

// As formula_value, in fewer steps for the usual formula.
static inline uint64_t pattern_address(const struct pattern *pattern, const uint64_t *record)
{
    const struct formula *formula = &pattern->address;

    if (__builtin_expect(formula->scale[2], 0))
        return formula_value(formula, record);
    return formula->offset + record[formula->word[0]] * formula->scale[0] +
           record[formula->word[1]] * formula->scale[1];
}

static inline struct xtrace_event pattern_event(const struct pattern *pattern,
                                                const uint64_t *record)
{
    struct xtrace_event event = pattern->event;

    event.address = pattern_address(pattern, record);
    return event;
}

// Adds the events of a piece without ROLE_WORK.
static inline void batch_add_piece(struct batch *batch, const struct piece *piece,
                                   const uint64_t *record)
{
    const struct pattern *patterns = piece->patterns;
    size_t count = piece->pattern_count;

    if (batch->count + count > BATCH_EVENTS) {
        for (size_t i = 0; i < count; i++)
            batch_add(batch, pattern_event(&patterns[i], record));
        return;
    }

    struct xtrace_event *events = batch->events + batch->count;
    batch->count += count;
    for (size_t i = 0; i < count; i++) {
        events[i] = patterns[i].event;
        events[i].address = pattern_address(&patterns[i], record);
    }
}

// As batch_add_piece, if only branches are wanted.
static inline void batch_add_branches(struct batch *batch, const struct piece *piece,
                                      const uint64_t *record)
{
    if (batch->count > BATCH_EVENTS - BRANCH_LIST_ROOM)
        batch_flush(batch);
    batch->count += branch_list_copy(batch->events + batch->count, piece->branches, record);
}

// As batch_add_piece, for a batch with a line filter: adds only the accesses that pass it.
static inline void batch_add_new_lines(struct batch *batch, const struct piece *piece,
                                       const uint64_t *record)
{
    const struct pattern *pattern = piece->patterns;
    struct line_filter *line_filter = batch->line_filter;

    for (size_t left = piece->pattern_count; left; left--, pattern++) {
        if (line_filter_passes(line_filter, pattern_address(pattern, record), pattern->event.size))
            batch_add(batch, pattern_event(pattern, record));
    }
}

// The events of a string instruction's rounds from `first` up to `end`.
void batch_add_rounds(struct batch *batch, const struct piece *piece, const uint64_t *record,
                      uint64_t first, uint64_t end, bool rep_each);

// The events of a gather, a scatter or a masked instruction.
void batch_add_lanes(struct batch *batch, const struct piece *piece, const uint64_t *record);
