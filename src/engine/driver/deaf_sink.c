#include "engine/driver/deaf_sink.h"

static void drop_spans(void *user, const struct xtrace_thread *thread, const line_span *spans,
                       size_t count)
{
    (void)user, (void)thread, (void)spans, (void)count;
}

static void drop_call_sum(void *user, const struct xtrace_thread *thread,
                          const struct call_sum *sum)
{
    (void)user, (void)thread, (void)sum;
}

// An engine that hears this has no hidden entry to deliver.
static uint64_t claim_several_calls(void *user, const struct xtrace_thread *thread)
{
    (void)user, (void)thread;
    return SEVERAL_CALLS;
}

struct sink deaf_sink_like(const struct sink *sink)
{
    return (struct sink){
        .user = sink->user,
        .inventory = sink->inventory,
        .detail = sink->detail,
        .inline_models = sink->inline_models,
        .models_want_addresses = sink->models_want_addresses,
        .spans = sink->spans ? drop_spans : NULL,
        .call_sum = sink->call_sum ? drop_call_sum : NULL,
        .open_call = claim_several_calls,
    };
}
