#include "analysis/piece_counts.h"
#include "decode/op.h"

struct kept_usage {
    struct usage usage;
    const struct piece *piece;
    uint32_t node;
};

void piece_counts_post_misses(void *user)
{
    struct piece_counts *piece_counts = user;
    struct thread_counts *thread_counts = piece_counts->thread_counts;

    if (piece_counts->miss_log && piece_counts->miss_log->count)
        piece_counts->kept += miss_log_add_up(piece_counts->miss_log, piece_counts->node,
                                              &thread_counts->misses, &thread_counts->pool);
}

static void post_recent(struct piece_counts *piece_counts)
{
    ARRAY_FOR_EACH(used, piece_counts->used) {
        struct map *usages = &piece_counts->thread_counts->usages[piece_counts->stepped];
        uint64_t key = (uint64_t)piece_counts->node << 32 | (*used)->number;
        struct kept_usage *kept = map_get(usages, key);
        struct usage *recent = &(*used)->recent;

        if (!kept) {
            kept = pool_take(&piece_counts->thread_counts->pool, sizeof *kept);
            *kept = (struct kept_usage){.piece = *used, .node = piece_counts->node};
            map_put(usages, key, kept);
            piece_counts->kept++;
        }
        kept->usage.records += recent->records;
        kept->usage.work += recent->work;
        kept->usage.idle += recent->idle;
        *recent = (struct usage){0};
    }
    piece_counts->used.count = 0;
    piece_counts_post_misses(piece_counts);
}

void piece_counts_turn_to(struct piece_counts *piece_counts, struct thread_counts *thread_counts,
                          bool stepped)
{
    if (thread_counts != piece_counts->thread_counts || stepped != piece_counts->stepped)
        post_recent(piece_counts);
    piece_counts->thread_counts = thread_counts;
    piece_counts->stepped = stepped;
}

void piece_counts_move_to(struct piece_counts *piece_counts, uint32_t node)
{
    post_recent(piece_counts);
    piece_counts->node = node;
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
        bool repeats = instr->insn->op->repeats, masked = op_is_masked(instr->insn->op);
        struct xtrace_tally tally = {
            .insn = instr->insn,
            .thread = thread,
            .executions = piece_is_unfinished(piece) ? 0 : usage->records,
            .taken = instr->taken ? usage->records : 0,
            .rounds = repeats ? usage->work : 0,
            .idle = repeats ? usage->idle : 0,
            .lanes = repeats || masked ? 0 : usage->work,
            .active_lanes = masked ? usage->work : 0,
            .empty_masks = masked ? usage->idle : 0,
        };

        dispatcher_tally(dispatcher, &tally, stepped);
    }
}

static void charge_growth(const struct piece_counts *piece_counts, uint32_t node)
{
    if (piece_counts->by_stack && piece_counts->dispatcher)
        dispatcher_take_growth(piece_counts->dispatcher,
                               stack_tree_node(piece_counts->by_stack, node)->costs + 1);
}

static void empty(struct thread_counts *thread_counts)
{
    map_finish(&thread_counts->usages[false]);
    map_finish(&thread_counts->usages[true]);
    map_finish(&thread_counts->misses);
    pool_finish(&thread_counts->pool);
}

void piece_counts_tally(struct piece_counts *piece_counts, struct thread_counts *thread_counts)
{
    uint32_t node = piece_counts->node;

    piece_counts_turn_to(piece_counts, NULL, false);
    for (int stepped = 0; stepped <= 1; stepped++) {
        MAP_FOR_EACH(entry, &thread_counts->usages[stepped]) {
            const struct kept_usage *kept = entry->value;

            piece_counts->node = kept->node; // for xtrace_stack()
            tally_piece(piece_counts->dispatcher, thread_counts->thread, kept->piece, &kept->usage,
                        stepped);
            charge_growth(piece_counts, kept->node);
        }
    }
    MAP_FOR_EACH(entry, &thread_counts->misses) {
        const struct miss_sum *sum = entry->value;

        if (piece_counts->miss_dispatcher)
            dispatcher_misses(piece_counts->miss_dispatcher, thread_counts->thread, sum->insn,
                              &sum->misses);
        charge_growth(piece_counts, sum->node);
    }
    piece_counts->node = node;
    empty(thread_counts);
}

void piece_counts_drop(struct piece_counts *piece_counts, struct thread_counts *thread_counts)
{
    piece_counts_turn_to(piece_counts, NULL, false);
    empty(thread_counts);
}

void piece_counts_finish(struct piece_counts *piece_counts)
{
    ARRAY_FINISH(piece_counts->used);
    free(piece_counts->miss_log);
}
