// What the files of the stream share. Others use stream.h.
#pragma once

#include "analysis/branch_feed.h"
#include "analysis/calls/calls.h"
#include "analysis/marking.h"
#include "analysis/pipeline.h"
#include "analysis/stream.h"
#include "models/inline_models.h"

struct stream {
    struct inventory *inventory;
    struct dispatcher *dispatcher;
    uint32_t wants;
    enum detail detail;
    enum sink_wish wish;
    void *progress_user;
    void (*progress)(void *user, uint64_t instructions, const struct xtrace_insn *where);
    const struct xtrace_insn *latest; // one that has run lately, or NULL
    struct map threads, processes;    // their positions, by number
    struct record_joiner unfiltered;  // feeds the record sink directly when there is no filter
    bool record_sink_only;
    bool takes_spans;        // see spans_suffice
    bool feeds_listeners;    // see listeners_take_records
    bool takes_call_sums;    // see call_sums_suffice
    bool takes_bare_records; // see bare_records_suffice
    bool takes_tallies;      // see may_leave_counting_to_engines
    bool warned_of_signals;
    struct calls *calls;                // or NULL
    struct marking *marking;            // or NULL
    struct inline_models inline_models; // its settings are NULL unless the models run inline
    struct branch_feed branch_feed;     // if it takes tallies
    struct route_table routes;          // for the listeners
    struct pipeline pipeline;
};

// stream_threads.c

// Makes it if it is new. A new process then takes after `parent`, unless that is NULL.
struct thread_position *stream_position_of(struct stream *stream,
                                           const struct xtrace_thread *thread,
                                           const struct thread_position *parent);
void thread_position_destroy(struct thread_position *position);
void stream_take_notice(void *user, const struct notice *given);

// stream_delivery.c

// The first points all of the pipeline at a thread, and the second flushes it.
void stream_begin_delivery(struct stream *stream, struct thread_position *position, bool stepped);
void stream_end_delivery(struct stream *stream);
// Delivers all that the thread has done so far.
void stream_settle(struct stream *stream, struct thread_position *position);
// All that has been counted so far belongs to the stretch that has ended.
void stream_cross_edge(void *user, struct thread_position *position);
void stream_take_records(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                         size_t count, bool stepped);

// stream_gaps.c

// Lets the engines run the gaps before and between windows with no path records, if that is exact.
void stream_offer_gaps(const struct stream *stream, struct sink *sink);

// stream_call_sums.c and stream_spans.c

void stream_offer_call_sums(const struct stream *stream, struct sink *sink);
void stream_offer_spans(const struct stream *stream, struct sink *sink);

// stream_listeners.c

// Takes path records or bare ones, of the thread in hand. Returns how many instructions the
// listeners have had in all.
uint64_t stream_feed_listeners(struct stream *stream, const uint64_t *words, size_t count);

// stream_models.c

// The models run inline if nothing else needs path records, and otherwise ask for all of those.
void stream_add_models(struct stream *stream, const struct model_settings *models);
// Hands the models to the engines, if they run inline.
void stream_offer_models(struct stream *stream, struct sink *sink);
