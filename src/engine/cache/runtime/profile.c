#include "engine/cache/runtime/profile.h"

#include "engine/cache/runtime/arena_memory.h"
#include "engine/cache/runtime/cache_state.h"
#include "engine/cache/runtime/thread_context.h"
#include "engine/cache/translate/counting.h"
#include "engine/cache/translate/link.h"
#include "engine/task/stats.h"
#include "util/clock.h"
#include <sys/param.h>

enum {
    NOTES_PER_SLICE = 16,
    LEAST_RISE = 64,
    RISE_DIVISOR = 8,
    STEADY_RUNS = 1 << 17, // a fragment past this is hot whatever else is, and only lacks samples

    HOT_RUNS = 1000,
    HOT_SCANS = 4, // each gives one sample of an indirect branch's target
    HOT_INSTRS_PER_RUN = 2,
    INSTRS_WORTH_HUGE_PAGES = 40000,
    MOST_VOTES = 8,
};

// Reading a count slot takes its cache line from the thread, so scans that find nothing get rarer.
#define SHORTEST_PAUSE (500 * MICROSECOND)
#define LONGEST_PAUSE (100 * MILLISECOND)
// And with one CPU, a scan takes its time from the program.
enum { PAUSE_PER_EFFORT = 24 };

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

static uint64_t total_of(const struct profile *profile, uint32_t count_slot)
{
    uint64_t count = 0;

    for (unsigned i = 0; i < profile->context_count; i++)
        count += peek(profile->contexts[i], count_slot);
    return count;
}

static void note_count(struct cache *cache, uint32_t count_slot, uint64_t count)
{
    struct fragment *owner = cache->translator.count_slots.owners.items[count_slot];
    uint64_t *seen = &cache->profile.seen.items[count_slot];

    if (count > *seen && owner)
        note_runs(cache, owner, count_slot, count - *seen);
    *seen = count;
}

void profile_catch_up(struct cache *cache, const struct fragment *fragment)
{
    for (unsigned i = 0; i < fragment->exit_count && cache->profile.context_count; i++) {
        uint32_t count_slot = fragment->exits[i].count_slot;

        if (count_slot != NO_COUNT_SLOT && count_slot < cache->profile.seen.count)
            note_count(cache, count_slot, total_of(&cache->profile, count_slot));
    }
}

// Looking at a fragment costs far more than reading a count, and most of them never get hot. A
// count falls when it is tallied.
static bool is_worth_noting(uint64_t count, uint64_t seen)
{
    return count - seen >= LEAST_RISE + (seen < STEADY_RUNS ? seen / RISE_DIVISOR : 0);
}

// True when the scan is complete.
static bool scan_slice(struct cache *cache)
{
    struct profile *profile = &cache->profile;
    const struct count_slots *slots = &cache->translator.count_slots;
    uint32_t block = profile->next_count_slot / COUNT_SLOT_BLOCK;
    uint32_t end = MIN((block + 1) * COUNT_SLOT_BLOCK, slots->owners.count);

    while (profile->seen.count < end)
        ARRAY_PUSH(profile->seen, 0);
    if (slots->is_hot_block[block])
        profile->next_count_slot = end;
    for (unsigned noted = 0; profile->next_count_slot < end && noted < NOTES_PER_SLICE;) {
        uint32_t count_slot = profile->next_count_slot++;
        uint64_t count = total_of(profile, count_slot);

        if (is_worth_noting(count, profile->seen.items[count_slot])) {
            note_count(cache, count_slot, count);

            noted++;
        }
    }
    return profile->next_count_slot == slots->owners.count;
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
    profile->due = now + profile->pause + MIN(profile->effort * PAUSE_PER_EFFORT, LONGEST_PAUSE);
    profile->effort = profile->next_count_slot = 0;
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

    uint64_t began = clock_now();
    bool is_complete = !profile->context_count || scan_slice(cache);
    profile->effort += clock_now() - began;
    if (is_complete)
        end_scan(profile, now);
    return now;
}

void profile_finish(struct profile *profile)
{
    ARRAY_FINISH(profile->seen);
    ARRAY_FINISH(profile->hot);
    *profile = (struct profile){0};
}
