#include "engine/cache/harvest.h"

#include "engine/account.h"
#include "engine/cache/meter.h"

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

static void take_exits(struct lane *lane, const struct fragment *fragment, uint64_t *runs)
{
    meter_read(fragment, lane->memory->counters, runs);
    for (unsigned i = 0; i < fragment->exit_count; i++) {
        const struct exit *exit = &fragment->exits[i];

        take(lane, exit->counter);
        if (exit->counter != NO_COUNTER && exit_is_sampled(exit))
            take(lane, exit->counter + 1);
    }
}

// From the end, so that each leg has the sum of the exits after it.
static void harvest_fragment(struct lane *lane, const struct fragment *fragment)
{
    unsigned index = fragment->exit_count;
    uint64_t runs[MOST_EXITS], onward = 0;

    take_exits(lane, fragment, runs);
    for (unsigned done = fragment->leg_count; done > 0; done--) {
        const struct leg *leg = &fragment->legs[done - 1];
        struct xtrace_tally tally = {.executions = onward, .taken = leg->taken ? onward : 0};

        for (; index && fragment->exits[index - 1].done == done; index--) {
            tally.executions += runs[index - 1];
            tally.taken += fragment->exits[index - 1].taken ? runs[index - 1] : 0;
        }
        if (leg->counter != NO_COUNTER && !leg->has_meter)
            take_work(lane, leg, &tally);
        onward = tally.executions;
        if (cache_tallies(lane->cache))
            account_tally(lane->thread, leg->code, &tally);
    }
}

void harvest_lane(struct lane *lane)
{
    const struct cache *cache = lane->cache;

    for (size_t counter = NO_COUNTER + 1; counter < cache->counters.owners.count; counter++) {
        if (lane->memory->counters[counter] && cache->counters.owners.items[counter])
            harvest_fragment(lane, cache->counters.owners.items[counter]);
    }
    account_flush(lane->thread);
}

void harvest_undo_meter(struct lane *lane, const struct leg *leg)
{
    if (leg->has_meter)
        lane->memory->counters[leg->counter]--;
}

void harvest_part(struct thread *thread, const struct fragment *fragment, unsigned done, bool taken)
{
    for (unsigned i = 0; i < done && cache_tallies(thread->lane->cache); i++) {
        const struct leg *leg = &fragment->legs[i];
        struct xtrace_tally tally = {.executions = 1, .taken = i + 1 < done ? leg->taken : taken};

        harvest_undo_meter(thread->lane, leg);
        account_tally(thread, leg->code, &tally);
    }
}

// Those up to its exit, less the ones that a meter has counted for it already.
static int legs_counted_by(const struct fragment *fragment, uint32_t counter)
{
    const struct exit *exit = fragment_exit_with(fragment, counter);

    if (!exit)
        return 0;

    const struct exit *upstream = meter_upstream(exit);
    return exit->done - (upstream ? upstream->done : 0);
}

uint64_t harvest_estimate(const struct lane *lane, const struct xtrace_insn **where)
{
    const struct cache *cache = lane->cache;
    uint64_t total = 0, most = 0;

    for (size_t counter = NO_COUNTER + 1; counter < cache->counters.owners.count; counter++) {
        const struct fragment *fragment = cache->counters.owners.items[counter];
        uint64_t count = __atomic_load_n(&lane->memory->counters[counter], __ATOMIC_RELAXED);
        int legs =
            count && fragment && cache_tallies(cache) ? legs_counted_by(fragment, counter) : 0;

        total += count * legs;
        if (legs && count > most) {
            *where = code_record(fragment->legs[0].code);
            most = count;
        }
    }
    return total;
}
