#include "engine/cache/runtime/inline_filters.h"

#include <limits.h>

#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/call_sources.h"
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

// The saved word has the low byte of the flags in ah. al is 1 for an overflow.
static void restore_flags(struct user_regs_struct *regs, uint64_t saved)
{
    enum { LOW_FLAGS = 0xd5, OVERFLOW_FLAG = 0x800 };

    regs->eflags &= ~(uint64_t)(LOW_FLAGS | OVERFLOW_FLAG);
    regs->eflags |= (saved >> CHAR_BIT & LOW_FLAGS) | (saved & 1 ? OVERFLOW_FLAG : 0);
}

struct state_entry inline_filters_stop(struct thread *thread, struct state_entry state)
{
    struct thread_context *context = thread->context;

    if (context->cache->run->sink->spans)
        state = span_log_stop(thread, state);
    if (context->cache->run->sink->call_sum)
        call_sources_stop(context, &state);
    if (state.kind == STATE_FILTERING && state.exit) {
        restore_flags(&thread->regs, context->memory->before);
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
