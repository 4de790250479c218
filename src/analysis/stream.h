// The one consumer of path records, for both engines and for recordings. It applies the regions,
// then the code filter, then the window, and turns what passes into tallies and events.
#pragma once

#include "analysis/dispatcher.h"
#include "analysis/listener.h"
#include "analysis/record_sink.h"
#include "analysis/selection.h"
#include "path/sink.h"

struct stream_options {
    struct inventory *inventory;
    struct dispatcher *dispatcher;
    const struct listener *listeners;
    size_t listener_count;
    const struct selection *selection; // may be NULL
    // If not NULL, the sink asks for addresses, and for every probe that any options could need.
    const struct record_sink *record_sink;
    bool record_sink_only; // nobody needs counts or events, so without a filter none are made

    // As `progress` in struct sink. May be NULL.
    void *progress_user;
    void (*progress)(void *user, uint64_t instructions, const struct xtrace_insn *where);
};

struct stream;

// All that the options point to must outlive the stream.
struct stream *stream_create(const struct stream_options *options);

// The sink that feeds the stream. It asks for the least detail and the fewest probes that suffice.
// Path records may have more detail and more probes than it asks for.
struct sink stream_sink(struct stream *stream);

// For a source that has every path record and no tallies, such as a recording. Call it before
// feeding.
void stream_expect_all_records(struct stream *stream);

// After the last path record, and before dispatcher_conclude: delivers what is left. Returns false,
// having said why, if the results must not pass for good ones.
bool stream_conclude(struct stream *stream);

// Whether the limit has been reached, and the program is to be killed for that.
bool stream_has_killed(const struct stream *stream);

// Whether a listener or the record sink gave up, so that the run was cut short.
bool stream_failed(const struct stream *stream);

void stream_destroy(struct stream *stream);
