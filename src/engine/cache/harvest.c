#include "engine/cache/harvest.h"

#include "engine/account.h"

static uint64_t take(struct lane *lane, uint32_t counter)
{
    uint64_t value = counter == NO_COUNTER ? 0 : lane->memory->counters[counter];

    if (value)
        lane->memory->counters[counter] = 0;
    return value;
}

static void take_work(struct lane *lane, const struct leg *leg, struct xtrace_tally *tally)
{
    if (code_shape(leg->code)->kind == SHAPE_GATHER) {
        tally->lanes = take(lane, leg->counter);
    } else {
        tally->rounds = take(lane, leg->counter);
        tally->idle = take(lane, leg->counter + 1);
    }
}

// From the end, so that each leg has the sum of the exits after it.
static void harvest_fragment(struct lane *lane, const struct fragment *fragment)
{
    unsigned exits = fragment->exit_count;
    uint64_t onward = 0;

    for (unsigned done = fragment->leg_count; done > 0; done--) {
        const struct leg *leg = &fragment->legs[done - 1];
        struct xtrace_tally tally = {.executions = onward, .taken = leg->taken ? onward : 0};

        for (; exits && fragment->exits[exits - 1].done == done; exits--) {
            const struct exit *exit = &fragment->exits[exits - 1];
            uint64_t count = take(lane, exit->counter);

            if (exit->counter != NO_COUNTER && exit_is_sampled(exit))
                take(lane, exit->counter + 1);
            tally.executions += count;
            tally.taken += exit->taken ? count : 0;
        }
        if (leg->counter != NO_COUNTER)
            take_work(lane, leg, &tally);
        onward = tally.executions;
        if (cache_tallies(lane->cache))
            account_tally(lane->thread, leg->code, &tally);
    }
    while (exits)
        take(lane, fragment->exits[--exits].counter);
}

void harvest_lane(struct lane *lane)
{
    const struct cache *cache = lane->cache;

    for (size_t counter = NO_COUNTER + 1; counter < cache->counter_owners.count; counter++) {
        if (lane->memory->counters[counter] && cache->counter_owners.items[counter])
            harvest_fragment(lane, cache->counter_owners.items[counter]);
    }
    account_flush(lane->thread);
}

void harvest_part(struct thread *thread, const struct fragment *fragment, unsigned done, bool taken)
{
    for (unsigned i = 0; i < done && cache_tallies(thread->lane->cache); i++) {
        const struct leg *leg = &fragment->legs[i];
        struct xtrace_tally tally = {.executions = 1, .taken = i + 1 < done ? leg->taken : taken};

        account_tally(thread, leg->code, &tally);
    }
}

uint64_t harvest_estimate(const struct lane *lane, const struct xtrace_insn **where)
{
    const struct cache *cache = lane->cache;
    uint64_t total = 0, most = 0;

    for (size_t counter = NO_COUNTER + 1; counter < cache->counter_owners.count; counter++) {
        const struct fragment *fragment = cache->counter_owners.items[counter];
        uint64_t count = __atomic_load_n(&lane->memory->counters[counter], __ATOMIC_RELAXED);

        for (unsigned i = 0; count && fragment && cache_tallies(cache) && i < fragment->exit_count;
             i++) {
            if (fragment->exits[i].counter != counter)
                continue;
            total += count * fragment->exits[i].done;
            if (count > most)
                *where = code_record(fragment->legs[0].code);
            most = count > most ? count : most;
        }
    }
    return total;
}
