#include "engine/cache/runtime/profile.h"

#include "engine/cache/runtime/arena_memory.h"
#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/thread_context.h"
#include "engine/cache/translate/counting.h"
#include "engine/cache/translate/link.h"
#include "engine/task/stats.h"
#include "util/clock.h"

enum {
    COUNT_SLOTS_PER_SLICE = 64,
    HOT_RUNS = 1000,
    HOT_SCANS = 4, // each gives one sample of an indirect branch's target
    HOT_INSTRS_PER_RUN = 2,
    INSTRS_WORTH_HUGE_PAGES = 4000,
    MOST_VOTES = 8,
};

// Reading a count slot takes its cache line from the thread, so scans that find nothing get rarer.
#define SHORTEST_PAUSE (500 * MICROSECOND)
#define LONGEST_PAUSE (100 * MILLISECOND)
#define PAUSE_PER_CHANGE MICROSECOND

static void choose_contexts(struct cache *cache)
{
    struct profile *profile = &cache->profile;

    profile->context_count = 0;
    ARRAY_FOR_EACH(context, cache->contexts.all) {
        if (profile->context_count < COUNT_OF(profile->contexts) &&
            context_is_in_translated_code(*context))
            profile->contexts[profile->context_count++] = *context;
    }
}

static uint64_t peek(const struct thread_context *context, size_t count_slot)
{
    return __atomic_load_n(&context->memory->count_slots[count_slot], __ATOMIC_RELAXED);
}

// A majority vote: the target that keeps a lead is the usual one.
static void take_sample(const struct profile *profile, struct exit *exit)
{
    uint64_t sample = 0;

    for (unsigned i = 0; i < profile->context_count && !sample; i++)
        sample = peek(profile->contexts[i], exit->count_slot + 1);
    if (!exit->votes)
        exit->target = sample;
    if (sample != exit->target)
        exit->votes--;
    else if (exit->votes < MOST_VOTES)
        exit->votes++;
}

// The more hot code there is, the less the CPU's caches can hold more of it.
static bool is_hot(const struct cache *cache, const struct fragment *fragment)
{
    return fragment->heat.runs >= HOT_RUNS + cache->translator.hot_instrs / HOT_INSTRS_PER_RUN;
}

static void note_runs(struct cache *cache, struct fragment *fragment, uint32_t count_slot,
                      uint64_t runs)
{
    struct profile *profile = &cache->profile;
    struct exit *exit = fragment_exit_with(fragment, count_slot);

    if (!exit || fragment->dead || fragment->origin || fragment->is_promoted)
        return;

    struct exit *upstream = inline_count_upstream(exit);
    exit->weight += (int64_t)runs;
    if (upstream)
        upstream->weight -= (int64_t)runs;
    else
        fragment->heat.runs += runs;
    if (exit_is_sampled(exit))
        take_sample(profile, exit);
    if (fragment->heat.scan != profile->scan) {
        fragment->heat.scan = profile->scan;
        fragment->heat.scans += fragment->heat.scans < HOT_SCANS;
    }
    profile->is_warming |= is_hot(cache, fragment);
    if (is_hot(cache, fragment) && fragment->heat.scans == HOT_SCANS && !fragment->heat.is_listed) {
        fragment->heat.is_listed = true;
        ARRAY_PUSH(profile->hot, fragment);
    }
}

// True when the scan is complete.
static bool scan_slice(struct cache *cache)
{
    struct profile *profile = &cache->profile;

    for (unsigned left = COUNT_SLOTS_PER_SLICE; left--; profile->next_count_slot++) {
        uint32_t count_slot = profile->next_count_slot;
        uint64_t count = 0;

        if (count_slot == cache->translator.count_slots.owners.count)
            return true;
        if (count_slot == profile->seen.count)
            ARRAY_PUSH(profile->seen, 0);
        if (cache->translator.count_slots.is_hot_block[count_slot / COUNT_SLOT_BLOCK])
            continue;
        for (unsigned i = 0; i < profile->context_count; i++)
            count += peek(profile->contexts[i], count_slot);
        if (count > profile->seen.items[count_slot] &&
            cache->translator.count_slots.owners.items[count_slot]) {
            note_runs(cache, cache->translator.count_slots.owners.items[count_slot], count_slot,
                      count - profile->seen.items[count_slot]);
            profile->changes++;
        }
        profile->seen.items[count_slot] = count;
    }
    return false;
}

static int coolest_first(const void *one, const void *other)
{
    const struct fragment *const *first = one, *const *second = other;

    return ((*first)->heat.runs > (*second)->heat.runs) -
           ((*first)->heat.runs < (*second)->heat.runs);
}

static void end_scan(struct profile *profile, uint64_t now)
{
    profile->pause = profile->is_warming ? SHORTEST_PAUSE : 2 * profile->pause + SHORTEST_PAUSE;
    if (profile->pause > LONGEST_PAUSE)
        profile->pause = LONGEST_PAUSE;
    profile->due = now + profile->pause + profile->changes * PAUSE_PER_CHANGE;
    profile->next_count_slot = profile->changes = 0;
    profile->is_warming = false;
    profile->scan++;
    ARRAY_SORT(profile->hot, coolest_first);
}

static void promote_hottest(struct cache *cache)
{
    struct fragment *fragment = cache->profile.hot.items[--cache->profile.hot.count];

    // A path made meanwhile may have taken its runs away.
    fragment->heat.is_listed = false;
    if (!fragment->dead && is_hot(cache, fragment) && link_has_room(&cache->translator))
        link_promote(&cache->translator, fragment);
}

uint64_t profile_work(struct cache *cache, uint64_t now)
{
    struct profile *profile = &cache->profile;

    if (!profile->next_count_slot && profile->hot.count) {
        enum phase before = stats_switch(&cache->run->stats, PHASE_TRANSLATING);

        promote_hottest(cache);
        stats_switch(&cache->run->stats, before);
        if (cache->translator.hot_instrs >= INSTRS_WORTH_HUGE_PAGES)
            arena_memory_use_huge_pages(cache);
        return now;
    }
    if (!profile->due)
        profile->due = now + SHORTEST_PAUSE;
    if (now < profile->due)
        return profile->due;
    if (!profile->next_count_slot)
        choose_contexts(cache);
    if (!profile->context_count || scan_slice(cache))
        end_scan(profile, now);
    return now;
}

void profile_finish(struct profile *profile)
{
    ARRAY_FINISH(profile->seen);
    ARRAY_FINISH(profile->hot);
    *profile = (struct profile){0};
}
