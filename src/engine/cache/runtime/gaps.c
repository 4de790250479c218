#include "engine/cache/runtime/gaps.h"

#include "engine/cache/runtime/cache.h"
#include "engine/cache/runtime/serve.h"
#include "engine/cache/runtime/thread_context.h"
#include "util/message.h"

enum {
    // What one thread can add to the run beyond any grant: the way to its next look at the clock,
    // and a ring of path records that have not been delivered.
    MARGIN_PER_THREAD = 1000000,
    LEAST_GRANT = 100000,
    MOST_GRANT = 1 << 26, // a thread that waits in a system call keeps its grant
    // What a gap has to save: two flushes, and translating the code twice more.
    WORTH_FLUSHES = 2000000,
    WORTH_TRANSLATING = 500, // one instruction
};

// How much of the gap may still be granted. The marks of named regions need path records, so the
// first one is stepped, and ends all coasting.
static uint64_t spare_of(const struct run *run)
{
    uint64_t ahead = run->sink->gap_ahead(run->sink->user);
    uint64_t taken = run->server->gaps.granted + MARGIN_PER_THREAD * run->threads.count;

    return ahead > taken && !run->has_region_marks ? ahead - taken : 0;
}

static bool is_worth_coasting(const struct cache *cache)
{
    return spare_of(cache->run) > WORTH_FLUSHES + LEAST_GRANT * cache->run->threads.count +
                                      WORTH_TRANSLATING * cache->translator.live_instrs;
}

static void account_for(struct thread_context *context, uint64_t *clock)
{
    struct run *run = context->cache->run;
    uint64_t used = *clock - (CLOCK_LIMIT - context->grant);

    run->server->gaps.granted -= context->grant;
    context->grant = 0;
    *clock = CLOCK_LIMIT;
    if (!used || !run->sink->unrecorded ||
        run->sink->unrecorded(run->sink->user, context->thread->record, used))
        return;
    message_warning("thread %u ran %lu instructions unrecorded while a window began, so the "
                    "windows are not exact; --engine=step has no such gaps",
                    context->thread->record->number, used);
    run->complete = false;
}

void gaps_take_account(struct thread_context *context)
{
    if (context->owes_account)
        account_for(context, &context->thread->path_log.clock);
    context->owes_account = false;
}

// The threads that are still in the cache wait in system calls, and find no code until they ask.
static bool switch_cache(struct cache *cache, bool coasts)
{
    if (cache->translator.coasts == coasts)
        return true;
    if (!cache_flush(cache))
        return false;
    cache->translator.coasts = coasts;
    ARRAY_FOR_EACH(context, cache->contexts.all) {
        if ((*context)->thread && (*context)->owes_account)
            account_for(*context, &(*context)->memory->clock);
    }
    return true;
}

static bool make_all_record(const struct run *run)
{
    bool all_do = true;

    MAP_FOR_EACH(entry, &run->threads) {
        const struct space *space = ((struct thread *)entry->value)->process->space;

        if (space && space->cache)
            all_do &= switch_cache(space->cache, false);
    }
    return all_do;
}

bool gaps_admit(struct thread *thread)
{
    struct run *run = thread->process->run;
    struct thread_context *context = thread->context;
    struct gaps *gaps = &run->server->gaps;

    if (!run->sink->gap_ahead)
        return true;
    gaps_take_account(context);
    if (gaps->phase == GAPS_COASTING && spare_of(run) < LEAST_GRANT * run->threads.count)
        gaps->phase = GAPS_ENDING;
    if (gaps->phase == GAPS_ENDING && make_all_record(run))
        gaps->phase = GAPS_RECORDING;
    if (gaps->phase == GAPS_RECORDING && is_worth_coasting(context->cache))
        gaps->phase = GAPS_COASTING;
    return gaps->phase != GAPS_ENDING && switch_cache(context->cache, gaps->phase == GAPS_COASTING);
}

void gaps_grant(struct thread_context *context)
{
    struct run *run = context->cache->run;

    if (!run->sink->gap_ahead)
        return;

    uint64_t share = context->cache->translator.coasts ? spare_of(run) / run->threads.count : 0;
    context->grant = share < MOST_GRANT ? share : MOST_GRANT;
    context->owes_account = true;
    context->thread->path_log.clock = CLOCK_LIMIT - context->grant;
    run->server->gaps.granted += context->grant;
}

bool gaps_need_stop(const struct thread_context *context)
{
    const struct cache *cache = context->cache;

    if (!cache->run->sink->gap_ahead)
        return false;
    if (cache->translator.coasts)
        return context->memory->clock >= CLOCK_LIMIT;
    return cache->run->server->gaps.phase != GAPS_RECORDING || is_worth_coasting(cache);
}
