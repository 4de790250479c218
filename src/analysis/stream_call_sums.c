// Lets the engines count plain calls of pthread routines inside the program, for --sync.
#include "analysis/stream_state.h"

static void on_call_sum(void *user, const struct xtrace_thread *thread, const struct call_sum *sum)
{
    struct stream *stream = user;

    stream_begin_delivery(stream, stream_position_of(stream, thread, NULL), false);
    sync_calls_add_sum(&stream->pipeline.role_finder, &stream->pipeline.batch, sum);
    stream_end_delivery(stream);
}

static uint64_t open_call(void *user, const struct xtrace_thread *thread)
{
    const struct sync_calls *calls = &stream_position_of(user, thread, NULL)->calls;

    return calls->count > 1 ? SEVERAL_CALLS : calls->count ? calls->open->rsp : 0;
}

void stream_offer_call_sums(const struct stream *stream, struct sink *sink)
{
    if (!stream->takes_call_sums)
        return;
    sink->call_sum = on_call_sum;
    sink->open_call = open_call;
}
