// The life of a cache and its threads' contexts, and how it follows its address space.
#include "engine/cache/runtime/cache.h"

#include <sys/syscall.h>

#include "engine/cache/runtime/arena_memory.h"
#include "engine/cache/runtime/budget_transfer.h"
#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/count_reader.h"
#include "engine/cache/runtime/inline_filters.h"
#include "engine/cache/runtime/listing.h"
#include "engine/cache/runtime/model_state.h"
#include "engine/cache/runtime/pages.h"
#include "engine/cache/runtime/profile.h"
#include "engine/cache/runtime/serve.h"
#include "engine/cache/runtime/thread_context.h"
#include "engine/cache/translate/link.h"
#include "engine/cache/translate/returns.h"
#include "engine/cache/translate/routines.h"
#include "engine/task/own_calls.h"
#include "util/message.h"

static void on_begin(void *cache)
{
    pages_begin(&((struct cache *)cache)->pages);
}

static struct fragment_instr on_fetch(void *cache, struct fragment *fragment, uint64_t address)
{
    return pages_fetch(&((struct cache *)cache)->pages, fragment, address);
}

static void on_depend(void *cache, struct fragment *fragment, const struct code *code)
{
    pages_depend(&((struct cache *)cache)->pages, fragment, code);
}

static void on_weigh(void *cache, const struct fragment *fragment)
{
    profile_catch_up(cache, fragment);
}

static void on_translated(void *user, const struct fragment *fragment, uint32_t end)
{
    const struct cache *cache = user;
    struct run_stats *stats = &cache->run->stats;
    struct translation_counts *counts = fragment->origin ? &stats->promoted : &stats->translated;

    counts->fragments++;
    counts->instructions += fragment->instr_count;
    counts->bytes += end - fragment->entry;
    if (stats->topics & DEBUG_CODE)
        listing_write(stderr, &cache->translator.arena, fragment, end);
}

static void create(struct thread *thread, struct cache_owner owner)
{
    struct cache *cache = xcalloc(1, sizeof *cache);

    cache->run = thread->process->run;
    cache->owner = owner;
    cache->space = cache->pages.space = thread->process->space;
    cache->translator.client =
        (struct translator_client){cache, on_begin, on_fetch, on_depend, on_weigh, on_translated};
    cache->translator.sink = cache->run->sink;
    cache->translator.has_fast_loop = __builtin_cpu_is("amd");
    cache->translator.is_repeatable = cache->run->codes->is_repeatable;
    cache->translator.has_budget = budget_must_be_paid(cache, thread);
    if (!arena_memory_init(cache, thread)) {
        cache_destroy(cache);
        return;
    }
    cache->contexts.lowest = cache->translator.arena.address;
    cache->space->cache = cache; // so that it is withdrawn, should the rest fail
    cache->run->stats.caches++;
    translator_init(&cache->translator);
    cache_follow_filters(thread->process);
}

// Spares take address space and shared memory, which a new cache may need.
static void provide_cache(struct thread *thread)
{
    struct space *space = thread->process->space;
    spare_caches *spares = &space->run->server->spares;
    struct cache_owner owner = spares_owner_of(thread);

    space->cache = spares_take(spares, owner, thread);
    space->run->stats.reused_caches += space->cache != NULL;
    if (!space->cache)
        create(thread, owner);
    if (!space->cache && spares->count) {
        spares_finish(spares);
        create(thread, owner);
    }
}

// Notes in the statistics how large the cache has grown, and then empties it.
static void forget_fragments(struct cache *cache)
{
    struct run_stats *stats = &cache->run->stats;

    stats->dropped_instructions += cache->translator.dead_instrs;
    if (cache->translator.arena.used > stats->largest_cache)
        stats->largest_cache = cache->translator.arena.used;
    dormant_finish(cache);
    pages_finish(&cache->pages);
    profile_finish(&cache->profile);
    ARRAY_FINISH(cache->slot_costs.by_slot);
}

void cache_destroy(struct cache *cache)
{
    if (!cache)
        return;
    ARRAY_FOR_EACH(context, cache->contexts.all)
        count_reader_tally_left(*context);
    forget_fragments(cache);
    translator_finish(&cache->translator);
    context_pool_finish(&cache->contexts);
    arena_memory_finish(cache);
    free(cache);
}

void cache_approve(struct cache *cache, const struct thread *thread)
{
    if (cache)
        spares_approve(cache, thread);
}

void cache_release(struct cache *cache)
{
    if (cache)
        spares_add(&cache->run->server->spares, cache);
}

static void reset_returns(struct thread_context *context)
{
    returns_reset(&context->cache->translator, context->memory, context->address);
}

bool cache_provide_context(struct thread *thread)
{
    struct space *space = thread->process->space;

    if (!thread->context && !thread->cache_refused) {
        if (!space->cache)
            provide_cache(thread);
        thread->context = space->cache ? context_pool_take(&space->cache->contexts, thread) : NULL;
        thread->cache_refused = !thread->context;
        if (thread->context) {
            thread->context->cache = space->cache;
            space->cache->translator.lookup_table = space->cache->contexts.table.ours;
            reset_returns(thread->context);
            model_state_move_in(thread->context);
            inline_filters_begin(thread->context);
        }
    }
    return thread->context;
}

void cache_grow_early(struct thread *thread)
{
    if (!cache_provide_context(thread))
        return;

    struct cache *cache = thread->context->cache;
    while (cache->translator.arena.size < ARENA_MOST_BYTES / 4 && arena_memory_grow(cache, thread))
        continue;
}

bool cache_flush(struct cache *cache)
{
    if (!cache->translator.flushing && cache->translator.lookup_table)
        link_cut_all(&cache->translator);
    cache->translator.flushing = true;
    ARRAY_FOR_EACH(context, cache->contexts.all) {
        if (context_is_in_translated_code(*context))
            return false;
    }
    ARRAY_FOR_EACH(context, cache->contexts.all) {
        count_reader_tally_left(*context);
        if ((*context)->thread) {
            count_reader_tally_all(*context);
            reset_returns(*context);
        }
    }
    forget_fragments(cache);
    translator_flush(&cache->translator);
    cache->run->stats.flushes++;
    return true;
}

void cache_update_time(struct thread *thread)
{
    budget_charge_counts(thread);
}

void cache_tally(struct thread *thread)
{
    if (thread->context)
        count_reader_tally_all(thread->context);
}

void cache_retire(struct thread *thread)
{
    struct thread_context *context = thread->context;

    thread->cache_refused = false;
    if (!context)
        return;
    // If it was killed at its trap, our resuming it may have used up its last stop.
    if (thread->activity == THREAD_IN_CACHE && context->memory->is_resuming) {
        thread->regs.rip =
            context->cache->translator.arena.address + context->cache->translator.routines.request;
        cache_settle(thread, NULL);
    }
    serve_remove(context);
    gaps_take_account(context);
    inline_filters_end(context);
    count_reader_leave(context);
    model_state_move_out(context);
    context_pool_give_back(&context->cache->contexts, context);
    thread->context = NULL;
}

// Every fragment that has instructions has a count slot too, at the level of detail that collects.
void cache_mark_code(const struct cache *cache)
{
    const struct fragment *previous = NULL;

    ARRAY_FOR_EACH(owner, cache->translator.count_slots.owners) {
        for (unsigned i = 0; *owner && *owner != previous && i < (*owner)->instr_count; i++)
            (*owner)->instrs[i].code->is_in_use = true;
        previous = *owner;
    }
}

bool cache_overlaps(const struct cache *cache, uint64_t address, uint64_t size)
{
    return address < cache->translator.arena.address + cache->translator.arena.size &&
           (address >= cache->contexts.lowest || size > cache->contexts.lowest - address);
}

void cache_forget(struct cache *cache, uint64_t start, uint64_t end)
{
    if (!cache)
        return;
    if (pages_forget(&cache->pages, start, end, &cache->translator))
        cache_refetch(cache);
    dormant_review(cache, start, end);
}

// A thread that is running leaves its fragment within moments. One that has lost its CPU there
// could go on at any later time, but now stops first.
void cache_refetch(struct cache *cache)
{
    if (!cache)
        return;
    ARRAY_FOR_EACH(context, cache->contexts.all) {
        if (context_is_in_translated_code(*context))
            thread_interrupt((*context)->thread);
    }
}

void cache_check_code(struct cache *cache)
{
    uint64_t address = cache ? pages_find_changed(&cache->pages) : 0;

    if (!address)
        return;
    message_warning("the read-only code at %#lx was changed through its file or through /proc, and "
                    "may have run as it was before; --engine=step follows such changes",
                    address);
    cache->run->complete = false;
    cache_forget(cache, 0, UINT64_MAX);
}

void cache_follow_filters(const struct process *process)
{
    if (process->space->cache && filters_read_addresses(&process->filters))
        routines_stop_at_every_syscall(&process->space->cache->translator);
}

void cache_withdraw(const struct cache *cache, struct thread *thread)
{
    uint64_t start = cache->contexts.lowest,
             end = cache->translator.arena.address + cache->translator.arena.size;

    thread_inject(thread, SYS_munmap, (uint64_t[6]){start, end - start});
}
