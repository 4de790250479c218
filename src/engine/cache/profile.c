#include "engine/cache/profile.h"

#include "engine/cache/link.h"
#include "engine/cache/meter.h"
#include "util/clock.h"

enum {
    COUNTERS_PER_SLICE = 64,
    HOT_RUNS = 1000,
    HOT_SCANS = 4, // each gives one sample of an indirect branch's target
    HOT_LEGS_PER_RUN = 2,
    LEGS_WORTH_HUGE_PAGES = 4000,
    MOST_VOTES = 8,
};

// Reading a counter takes its cache line from the thread, so scans that find nothing get rarer.
#define SHORTEST_PAUSE (500 * MICROSECOND)
#define LONGEST_PAUSE (100 * MILLISECOND)
#define PAUSE_PER_CHANGE MICROSECOND

static void choose_lanes(struct cache *cache)
{
    struct profile *profile = &cache->profile;

    profile->lane_count = 0;
    ARRAY_FOR_EACH(lane, cache->lanes.all) {
        if (profile->lane_count < COUNT_OF(profile->lanes) && lane_is_in_translated_code(*lane))
            profile->lanes[profile->lane_count++] = *lane;
    }
}

static uint64_t peek(const struct lane *lane, size_t counter)
{
    return __atomic_load_n(&lane->memory->counters[counter], __ATOMIC_RELAXED);
}

// A majority vote: the target that keeps a lead is the usual one.
static void take_sample(const struct profile *profile, struct exit *exit)
{
    uint64_t sample = 0;

    for (unsigned i = 0; i < profile->lane_count && !sample; i++)
        sample = peek(profile->lanes[i], exit->counter + 1);
    if (!exit->votes)
        exit->target = sample;
    if (sample != exit->target)
        exit->votes--;
    else if (exit->votes < MOST_VOTES)
        exit->votes++;
}

// The more hot code there is, the less the CPU's caches can hold more of it.
static bool is_hot(const struct profile *profile, const struct fragment *fragment)
{
    return fragment->heat.runs >= HOT_RUNS + profile->hot_legs / HOT_LEGS_PER_RUN;
}

static void note_runs(struct profile *profile, struct fragment *fragment, uint32_t counter,
                      uint64_t runs)
{
    struct exit *exit = fragment_exit_with(fragment, counter);

    if (!exit || fragment->dead || fragment->origin || fragment->is_promoted)
        return;

    struct exit *upstream = meter_upstream(exit);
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
    profile->is_warming |= is_hot(profile, fragment);
    if (is_hot(profile, fragment) && fragment->heat.scans == HOT_SCANS &&
        !fragment->heat.is_listed) {
        fragment->heat.is_listed = true;
        ARRAY_PUSH(profile->hot, fragment);
    }
}

// True when the scan is complete.
static bool scan_slice(struct cache *cache)
{
    struct profile *profile = &cache->profile;

    for (unsigned left = COUNTERS_PER_SLICE; left--; profile->next_counter++) {
        uint32_t counter = profile->next_counter;
        uint64_t count = 0;

        if (counter == cache->counters.owners.count)
            return true;
        if (counter == profile->seen.count)
            ARRAY_PUSH(profile->seen, 0);
        if (cache->counters.is_hot_block[counter / COUNTER_BLOCK])
            continue;
        for (unsigned i = 0; i < profile->lane_count; i++)
            count += peek(profile->lanes[i], counter);
        if (count > profile->seen.items[counter] && cache->counters.owners.items[counter]) {
            note_runs(profile, cache->counters.owners.items[counter], counter,
                      count - profile->seen.items[counter]);
            profile->changes++;
        }
        profile->seen.items[counter] = count;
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
    profile->next_counter = profile->changes = 0;
    profile->is_warming = false;
    profile->scan++;
    ARRAY_SORT(profile->hot, coolest_first);
}

static void promote_hottest(struct cache *cache)
{
    struct fragment *fragment = cache->profile.hot.items[--cache->profile.hot.count];

    // A path made meanwhile may have taken its runs away.
    fragment->heat.is_listed = false;
    if (!fragment->dead && is_hot(&cache->profile, fragment) && link_has_room(cache))
        link_promote(cache, fragment);
}

uint64_t profile_work(struct cache *cache, uint64_t now)
{
    struct profile *profile = &cache->profile;

    if (!profile->next_counter && profile->hot.count) {
        promote_hottest(cache);
        if (profile->hot_legs >= LEGS_WORTH_HUGE_PAGES)
            arena_use_huge_pages(&cache->arena);
        return now;
    }
    if (!profile->due)
        profile->due = now + SHORTEST_PAUSE;
    if (now < profile->due)
        return profile->due;
    if (!profile->next_counter)
        choose_lanes(cache);
    if (!profile->lane_count || scan_slice(cache))
        end_scan(profile, now);
    return now;
}

void profile_finish(struct profile *profile)
{
    ARRAY_FINISH(profile->seen);
    ARRAY_FINISH(profile->hot);
    *profile = (struct profile){0};
}
