#include "engine/cache/runtime/inline_filters.h"

#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/call_sources.h"
#include "engine/cache/runtime/settle.h"
#include "engine/cache/runtime/span_log.h"

void inline_filters_begin(struct thread_context *context)
{
    if (context->cache->run->sink->spans)
        span_log_begin(context);
    if (context->cache->run->sink->call_sum)
        call_sources_begin(context);
}

void inline_filters_enter(struct thread_context *context)
{
    if (context->cache->run->sink->call_sum)
        call_sources_enter(context);
}

struct state_entry inline_filters_stop(struct thread *thread, struct state_entry state)
{
    struct thread_context *context = thread->context;

    if (context->cache->run->sink->spans)
        state = span_log_stop(thread, state);
    if (context->cache->run->sink->call_sum)
        call_sources_stop(context, &state);
    if (state.kind == STATE_FILTERING && state.exit) {
        settle_flags(&thread->regs, context->memory->before);
        state.kind = STATE_LEAVING;
    }
    return state;
}

void inline_filters_end(struct thread_context *context)
{
    if (context->cache->run->sink->spans)
        span_log_deliver(context);
    if (context->cache->run->sink->call_sum)
        call_sources_deliver(context);
}
