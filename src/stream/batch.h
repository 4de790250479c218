// Gathers one thread's events, and hands them to the counters and the listeners.
#pragma once

#include "core/core.h"
#include "core/listener.h"
#include "stream/plan.h"
#include "stream/sieve.h"

enum {
    BATCH_EVENTS = 512, // few enough to stay in the first-level cache
    BATCH_SYNCS = 128,
};

struct batch {
    struct core *core;
    const struct listener *listeners;
    size_t listener_count;
    struct sieve *sieve; // NULL unless all events are accesses that may be left out
    bool failed;         // a listener has; none is called again

    const struct xtrace_thread *thread;
    size_t count, sync_count;
    struct xtrace_event events[BATCH_EVENTS];
    struct xtrace_sync syncs[BATCH_SYNCS];
};

// Delivers the events so far. It must be called before `thread` changes.
void batch_flush(struct batch *batch);

static inline void batch_add(struct batch *batch, struct xtrace_event event)
{
    if (batch->count == BATCH_EVENTS)
        batch_flush(batch);
    batch->events[batch->count++] = event;
}

// As formula_value, in fewer steps for the usual formula.
static inline uint64_t pattern_address(const struct pattern *pattern, const uint64_t *passage)
{
    const struct formula *formula = &pattern->address;

    if (__builtin_expect(formula->scale[2], 0))
        return formula_value(formula, passage);
    return formula->offset + passage[formula->word[0]] * formula->scale[0] +
           passage[formula->word[1]] * formula->scale[1];
}

static inline struct xtrace_event pattern_event(const struct pattern *pattern,
                                                const uint64_t *passage)
{
    struct xtrace_event event = pattern->event;

    event.address = pattern_address(pattern, passage);
    return event;
}

// The events of a piece without ROLE_WORK.
static inline void batch_add_piece(struct batch *batch, const struct piece *piece,
                                   const uint64_t *passage)
{
    const struct pattern *patterns = piece->patterns;
    size_t count = piece->pattern_count;

    if (batch->count + count > BATCH_EVENTS) {
        for (size_t i = 0; i < count; i++)
            batch_add(batch, pattern_event(&patterns[i], passage));
        return;
    }

    struct xtrace_event *events = batch->events + batch->count;
    batch->count += count;
    for (size_t i = 0; i < count; i++) {
        events[i] = patterns[i].event;
        events[i].address = pattern_address(&patterns[i], passage);
    }
}

// The same, if there is a sieve.
static inline void batch_sift_piece(struct batch *batch, const struct piece *piece,
                                    const uint64_t *passage)
{
    const struct pattern *pattern = piece->patterns;
    struct sieve *sieve = batch->sieve;

    for (size_t left = piece->pattern_count; left; left--, pattern++) {
        if (sieve_passes(sieve, pattern_address(pattern, passage), pattern->event.size))
            batch_add(batch, pattern_event(pattern, passage));
    }
}

// The events of a string instruction's rounds from `first` up to `end`.
void batch_add_rounds(struct batch *batch, const struct piece *piece, const uint64_t *passage,
                      uint64_t first, uint64_t end, bool rep_each);

// The events of a gather or scatter.
void batch_add_lanes(struct batch *batch, const struct piece *piece, const uint64_t *passage);
