#include "analysis/places/unnamed.h"

#include "symbols/generated/generated_names.h"

struct waiting_tally {
    struct xtrace_tally tally;
    bool stepped;
    struct waiting_tally *next;
};

static void add(struct xtrace_tally *sum, const struct xtrace_tally *tally)
{
    sum->executions += tally->executions;
    sum->taken += tally->taken;
    sum->rounds += tally->rounds;
    sum->idle += tally->idle;
    sum->lanes += tally->lanes;
    sum->active_lanes += tally->active_lanes;
    sum->empty_masks += tally->empty_masks;
    sum->firsts += tally->firsts;
}

bool tally_lacks_name(const struct xtrace_tally *tally)
{
    return generated_names_concern(tally->insn) &&
           !generated_names_find(tally->insn, tally->thread->process);
}

bool unnamed_keep(struct unnamed *unnamed, const struct xtrace_tally *tally, bool stepped)
{
    if (!tally_lacks_name(tally))
        return false;
    while (unnamed->by_insn.count <= tally->insn->number)
        ARRAY_PUSH(unnamed->by_insn, NULL);

    struct waiting_tally **list = &unnamed->by_insn.items[tally->insn->number], *waiting = *list;
    while (waiting && (waiting->tally.thread != tally->thread || waiting->stepped != stepped))
        waiting = waiting->next;
    if (waiting) {
        add(&waiting->tally, tally);
        return true;
    }
    waiting = unnamed->unused ? unnamed->unused : pool_take(&unnamed->pool, sizeof *waiting);
    unnamed->unused = waiting->next;
    *waiting = (struct waiting_tally){*tally, stepped, *list};
    *list = waiting;
    return true;
}

void unnamed_release(struct unnamed *unnamed, uint32_t number, tally_taker *take, void *user)
{
    while (number < unnamed->by_insn.count && unnamed->by_insn.items[number]) {
        struct waiting_tally *waiting = unnamed->by_insn.items[number];

        take(user, &waiting->tally, waiting->stepped);
        unnamed->by_insn.items[number] = waiting->next;
        waiting->next = unnamed->unused;
        unnamed->unused = waiting;
    }
}

void unnamed_release_all(struct unnamed *unnamed, tally_taker *take, void *user)
{
    for (size_t number = 0; number < unnamed->by_insn.count; number++)
        unnamed_release(unnamed, number, take, user);
}

void unnamed_finish(struct unnamed *unnamed)
{
    ARRAY_FINISH(unnamed->by_insn);
    pool_finish(&unnamed->pool);
}
