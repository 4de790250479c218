#include "analysis/periods.h"

#include "util/message.h"

// Each takes a block of a pool.
enum { MOST_HELD = 512 };

// One region's share of a period.
struct share {
    struct account *account;
    uint64_t entries;
    struct map threads; // their held counts
};

struct held_counts {
    struct thread_counts counts;
    struct share *share;
};

static struct share *share_of(const struct periods *periods, struct period *period,
                              const struct named_region *region)
{
    struct share *share = map_get(&period->shares, (uintptr_t)region);

    if (!share) {
        share = xcalloc(1, sizeof *share);
        map_put(&period->shares, (uintptr_t)region, share);
        share->account = dispatcher_open_account(periods->dispatcher);
    }
    return share;
}

static void release(const struct periods *periods, struct held_counts *held, bool is_counted)
{
    dispatcher_use_account(periods->dispatcher, held->share->account);
    if (is_counted)
        piece_counts_tally(periods->piece_counts, &held->counts);
    else
        piece_counts_drop(periods->piece_counts, &held->counts);
    map_remove(&held->share->threads, held->counts.thread->number);
    free(held);
}

static void leave_saved(struct periods *periods)
{
    if (periods->saved)
        savepoint_measure(&periods->savepoint, &periods->saved->growth);
    periods->saved = NULL;
}

void periods_tally(struct periods *periods)
{
    while (periods->held.count)
        release(periods, periods->held.items[--periods->held.count], true);
    periods->saved = NULL;
    periods->tallyings++;
}

struct thread_counts *period_turn_to(struct periods *periods, struct period *period,
                                     const struct named_region *region,
                                     const struct xtrace_thread *thread)
{
    struct share *share = share_of(periods, period, region);
    struct held_counts *held = map_get(&share->threads, thread->number);

    if (!held) {
        if (periods->held.count == MOST_HELD)
            periods_tally(periods);
        held = xmemdup(&(struct held_counts){{.thread = thread}, share}, sizeof *held);
        map_put(&share->threads, thread->number, held);
        ARRAY_PUSH(periods->held, held);
    }
    dispatcher_use_account(periods->dispatcher, share->account);
    return &held->counts;
}

void period_note_use(struct periods *periods, struct period *period)
{
    if (periods->saved == period)
        return;
    leave_saved(periods);
    savepoint_take(&periods->savepoint);
    periods->saved = period;
    if (!period->began_at)
        period->began_at = periods->tallyings + 1;
}

void period_count_entry(struct periods *periods, struct period *period,
                        const struct named_region *region)
{
    share_of(periods, period, region)->entries++;
}

static void close_share(struct periods *periods, struct share *share, const char *row)
{
    for (size_t i = periods->held.count; i-- && share->threads.count;) {
        struct held_counts *held = periods->held.items[i];

        if (held->share == share) {
            periods->held.items[i] = periods->held.items[--periods->held.count];
            release(periods, held, row);
        }
    }
    map_finish(&share->threads);
    dispatcher_close_account(periods->dispatcher, share->account, row, share->entries);
}

static void empty(struct periods *periods, struct period *period)
{
    map_finish_and_free(&period->shares);
    loose_costs_finish(&period->growth);
    period->began_at = 0;
    if (periods->saved == period)
        periods->saved = NULL;
}

void period_dump(struct periods *periods, struct period *period, const char *label)
{
    if (periods->saved != period) // its own growth is of no more use
        leave_saved(periods);
    share_of(periods, period, NULL)->entries = label != NULL;
    MAP_FOR_EACH(entry, &period->shares) {
        const struct named_region *region = (const struct named_region *)entry->key;
        char *row = label && region ? xasprintf("%s/%s", label, region->row)
                                    : xstrdup(region  ? region->row
                                              : label ? label
                                                      : OUTSIDE_ROW);

        close_share(periods, entry->value, row);
        free(row);
    }
    empty(periods, period);
}

void period_finish(struct periods *periods, struct period *period)
{
    MAP_FOR_EACH(entry, &period->shares)
        close_share(periods, entry->value, NULL);
    empty(periods, period);
}

void period_zero(struct periods *periods, struct period *period)
{
    struct savepoint *savepoint = &periods->savepoint;

    leave_saved(periods);
    if (period->began_at == periods->tallyings + 1) {
        savepoint_take_back(savepoint, &period->growth);
    } else if (period->began_at && (savepoint->stacks || savepoint->report->sites.count) &&
               !periods->warned) {
        message_warning("the program has zeroed its counts, but those by call stack and by "
                        "instruction were too many to hold back, and keep what came before");
        periods->warned = true;
    }
    period_finish(periods, period);
}

void periods_finish(struct periods *periods)
{
    loose_costs_finish(&periods->savepoint.saved);
    ARRAY_FINISH(periods->held);
}
