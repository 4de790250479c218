// Lets the engines look for new cache lines inside the program, when those are all that is wanted.
#include "analysis/stream_state.h"

static void on_spans(void *user, const struct xtrace_thread *thread, const line_span *spans,
                     size_t count)
{
    struct stream *stream = user;
    struct thread_position *position = stream_position_of(stream, thread, NULL);

    stream_begin_delivery(stream, position, false);
    for (size_t i = 0; i < count; i++)
        batch_add(&stream->pipeline.batch, (struct xtrace_event){.address = span_address(spans[i]),
                                                                 .size = span_size(spans[i]),
                                                                 .kind = XTRACE_EVENT_READ});
    stream_end_delivery(stream);
}

// Any probe brings a path record, and this one costs least.
static unsigned probes_with_spans(void *user, const struct xtrace_insn *insn)
{
    return role_finder_probes(&((struct stream *)user)->pipeline.role_finder, insn) |
           (accesses_are_spans(insn->op) ? 0 : PROBE_RESULT);
}

void stream_offer_spans(const struct stream *stream, struct sink *sink)
{
    if (!stream->takes_spans)
        return;
    sink->spans = on_spans;
    sink->probes = probes_with_spans;
}
