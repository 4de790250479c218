#include "stream/ledger.h"

static void post_recent(struct ledger *ledger)
{
    ARRAY_FOR_EACH(used, ledger->used) {
        struct map *usages = &ledger->account->usages[ledger->stepped];
        struct usage *usage = map_get(usages, (uintptr_t)*used), *recent = &(*used)->recent;

        if (!usage) {
            usage = pool_take(&ledger->account->pool, sizeof *usage);
            map_put(usages, (uintptr_t)*used, usage);
        }
        usage->passages += recent->passages;
        usage->work += recent->work;
        usage->idle += recent->idle;
        *recent = (struct usage){0};
    }
    ledger->used.count = 0;
}

void ledger_turn_to(struct ledger *ledger, struct account *account, bool stepped)
{
    if (account != ledger->account || stepped != ledger->stepped)
        post_recent(ledger);
    ledger->account = account;
    ledger->stepped = stepped;
}

void ledger_note_use(struct ledger *ledger, struct piece *piece)
{
    ARRAY_PUSH(ledger->used, piece);
}

static void tally_piece(struct core *core, const struct xtrace_thread *thread,
                        const struct piece *piece, const struct usage *usage, bool stepped)
{
    for (const struct route_leg *leg = piece->first; core && leg <= piece->last; leg++) {
        bool repeats = leg->insn->op->repeats;
        struct xtrace_tally tally = {
            .insn = leg->insn,
            .thread = thread,
            .executions = piece_is_unfinished(piece) ? 0 : usage->passages,
            .taken = leg->taken ? usage->passages : 0,
            .rounds = repeats ? usage->work : 0,
            .idle = usage->idle,
            .lanes = repeats ? 0 : usage->work,
        };

        core_tally(core, &tally, stepped);
    }
}

void ledger_settle(struct ledger *ledger, struct account *account)
{
    ledger_turn_to(ledger, NULL, false);
    for (int stepped = 0; stepped <= 1; stepped++) {
        MAP_FOR_EACH(entry, &account->usages[stepped])
            tally_piece(ledger->core, account->thread, (const struct piece *)entry->key,
                        entry->value, stepped);
        map_finish(&account->usages[stepped]);
    }
    pool_finish(&account->pool);
}

void ledger_finish(struct ledger *ledger)
{
    ARRAY_FINISH(ledger->used);
}
