#include "analysis/record_sink.h"

static void send_run(struct record_joiner *record_joiner)
{
    if (record_joiner->run && !record_joiner->failed)
        record_joiner->failed = !record_joiner->record_sink->records(
            record_joiner->record_sink->user, record_joiner->thread, record_joiner->run,
            record_joiner->run_end - record_joiner->run, record_joiner->stepped);
    record_joiner->run = record_joiner->run_end = NULL;
}

static void send_part(struct record_joiner *record_joiner, uint64_t first_round, uint64_t end_round)
{
    send_run(record_joiner);
    if (record_joiner->record && !record_joiner->failed)
        record_joiner->failed = !record_joiner->record_sink->part(
            record_joiner->record_sink->user, record_joiner->thread, record_joiner->record,
            record_joiner->first_instr, record_joiner->end_instr, first_round, end_round,
            record_joiner->stepped);
    record_joiner->record = NULL;
}

void record_joiner_flush(struct record_joiner *record_joiner)
{
    send_part(record_joiner, 0, UINT64_MAX);
}

void record_joiner_add_records(struct record_joiner *record_joiner, const uint64_t *words,
                               size_t count)
{
    if (words != record_joiner->run_end) {
        send_run(record_joiner);
        record_joiner->run = words;
    }
    record_joiner->run_end = words + count;
}

static void extend(struct record_joiner *record_joiner, const struct piece *piece,
                   const uint64_t *record)
{
    size_t first_instr = piece->first - piece->path->instrs;

    if (record_joiner->record &&
        (record_joiner->record != record || record_joiner->end_instr != first_instr))
        record_joiner_flush(record_joiner);
    if (!record_joiner->record) {
        record_joiner->record = record;
        record_joiner->first_instr = first_instr;
    }
    record_joiner->end_instr = piece->last - piece->path->instrs + 1;
}

void record_joiner_add_piece(struct record_joiner *record_joiner, const struct piece *piece,
                             const uint64_t *record)
{
    extend(record_joiner, piece, record);
    if (piece->ends_path && record_joiner->first_instr == 0) {
        record_joiner->record = NULL;
        record_joiner_add_records(record_joiner, record, piece->path->words);
    }
}

void record_joiner_add_rounds(struct record_joiner *record_joiner, const struct piece *piece,
                              const uint64_t *record, uint64_t first, uint64_t end)
{
    record_joiner_flush(record_joiner);
    extend(record_joiner, piece, record);
    send_part(record_joiner, first, end);
}
