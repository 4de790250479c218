// The one consumer of passages, for both engines and for recordings. It applies the regions, then
// the code filter, then the window, and turns what passes into tallies and events.
#pragma once

#include "core/core.h"
#include "core/listener.h"
#include "engine/sink.h"

struct stream_options {
    struct core *core;
    const struct listener *listeners;
    size_t listener_count;
    // If not NULL, it is given all passages and notices as they come, before any filter, at
    // DETAIL_ADDRESSES and with every probe that any options could need. Its `wish` is honoured.
    const struct sink *tap;
};

struct stream;

// All that the options point to must outlive the stream.
struct stream *stream_create(const struct stream_options *options);

// What to feed it through: the cheapest detail and probes that serve. `progress` is left NULL.
// Passages may have more detail and more probes than it asks for.
struct sink stream_sink(struct stream *stream);

// For a source that has every passage and no tallies, such as a recording. Call it before feeding.
void stream_expect_all_passages(struct stream *stream);

// After the last passage, and before core_conclude: delivers what is left. Returns false, having
// said why, if the results must not pass for good ones.
bool stream_conclude(struct stream *stream);

// Whether a listener gave up, so that the run was cut short.
bool stream_failed(const struct stream *stream);

void stream_destroy(struct stream *stream);
