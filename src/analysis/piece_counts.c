#include "analysis/piece_counts.h"

static void post_recent(struct piece_counts *piece_counts)
{
    ARRAY_FOR_EACH(used, piece_counts->used) {
        struct map *usages = &piece_counts->thread_counts->usages[piece_counts->stepped];
        struct usage *usage = map_get(usages, (uintptr_t)*used), *recent = &(*used)->recent;

        if (!usage) {
            usage = pool_take(&piece_counts->thread_counts->pool, sizeof *usage);
            map_put(usages, (uintptr_t)*used, usage);
        }
        usage->records += recent->records;
        usage->work += recent->work;
        usage->idle += recent->idle;
        *recent = (struct usage){0};
    }
    piece_counts->used.count = 0;
}

void piece_counts_turn_to(struct piece_counts *piece_counts, struct thread_counts *thread_counts,
                          bool stepped)
{
    if (thread_counts != piece_counts->thread_counts || stepped != piece_counts->stepped)
        post_recent(piece_counts);
    piece_counts->thread_counts = thread_counts;
    piece_counts->stepped = stepped;
}

void piece_counts_note_use(struct piece_counts *piece_counts, struct piece *piece)
{
    ARRAY_PUSH(piece_counts->used, piece);
}

static void tally_piece(struct dispatcher *dispatcher, const struct xtrace_thread *thread,
                        const struct piece *piece, const struct usage *usage, bool stepped)
{
    for (const struct path_instr *instr = piece->first; dispatcher && instr <= piece->last;
         instr++) {
        bool repeats = instr->insn->op->repeats;
        struct xtrace_tally tally = {
            .insn = instr->insn,
            .thread = thread,
            .executions = piece_is_unfinished(piece) ? 0 : usage->records,
            .taken = instr->taken ? usage->records : 0,
            .rounds = repeats ? usage->work : 0,
            .idle = usage->idle,
            .lanes = repeats ? 0 : usage->work,
        };

        dispatcher_tally(dispatcher, &tally, stepped);
    }
}

void piece_counts_tally(struct piece_counts *piece_counts, struct thread_counts *thread_counts)
{
    piece_counts_turn_to(piece_counts, NULL, false);
    for (int stepped = 0; stepped <= 1; stepped++) {
        MAP_FOR_EACH(entry, &thread_counts->usages[stepped])
            tally_piece(piece_counts->dispatcher, thread_counts->thread,
                        (const struct piece *)entry->key, entry->value, stepped);
        map_finish(&thread_counts->usages[stepped]);
    }
    pool_finish(&thread_counts->pool);
}

void piece_counts_finish(struct piece_counts *piece_counts)
{
    ARRAY_FINISH(piece_counts->used);
}
