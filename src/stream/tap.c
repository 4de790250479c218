#include "stream/tap.h"

static void send_run(struct splicer *splicer)
{
    if (splicer->run && !splicer->failed)
        splicer->failed =
            !splicer->tap->passages(splicer->tap->user, splicer->thread, splicer->run,
                                    splicer->run_end - splicer->run, splicer->stepped);
    splicer->run = splicer->run_end = NULL;
}

static void send_part(struct splicer *splicer, uint64_t first_round, uint64_t end_round)
{
    send_run(splicer);
    if (splicer->passage && !splicer->failed)
        splicer->failed = !splicer->tap->part(splicer->tap->user, splicer->thread, splicer->passage,
                                              splicer->first_leg, splicer->end_leg, first_round,
                                              end_round, splicer->stepped);
    splicer->passage = NULL;
}

void splicer_flush(struct splicer *splicer)
{
    send_part(splicer, 0, UINT64_MAX);
}

void splicer_add_passages(struct splicer *splicer, const uint64_t *words, size_t count)
{
    if (words != splicer->run_end) {
        send_run(splicer);
        splicer->run = words;
    }
    splicer->run_end = words + count;
}

static void extend(struct splicer *splicer, const struct piece *piece, const uint64_t *passage)
{
    size_t first_leg = piece->first - piece->route->legs;

    if (splicer->passage && (splicer->passage != passage || splicer->end_leg != first_leg))
        splicer_flush(splicer);
    if (!splicer->passage) {
        splicer->passage = passage;
        splicer->first_leg = first_leg;
    }
    splicer->end_leg = piece->last - piece->route->legs + 1;
}

void splicer_add_piece(struct splicer *splicer, const struct piece *piece, const uint64_t *passage)
{
    extend(splicer, piece, passage);
    if (piece->ends_route && splicer->first_leg == 0) {
        splicer->passage = NULL;
        splicer_add_passages(splicer, passage, piece->route->words);
    }
}

void splicer_add_rounds(struct splicer *splicer, const struct piece *piece, const uint64_t *passage,
                        uint64_t first, uint64_t end)
{
    splicer_flush(splicer);
    extend(splicer, piece, passage);
    send_part(splicer, first, end);
}
