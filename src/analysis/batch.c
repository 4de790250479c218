#include "analysis/batch.h"
#include "analysis/value_events.h"
#include "decode/masks.h"
#include "decode/op.h"

void batch_flush(struct batch *batch)
{
    if (!batch->count)
        return;
    dispatcher_events(batch->dispatcher, batch->thread, batch->events, batch->count);
    for (size_t i = 0; i < batch->listener_count && !batch->failed; i++) {
        const struct listener *listener = &batch->listeners[i];
        struct event_span own = event_sieve_pass(&batch->sieve, listener->wants | WANTS_FIRST_KINDS,
                                                 batch->events, batch->count);

        batch->failed =
            own.count && !listener->events(listener->user, batch->thread, own.events, own.count);
    }
    batch->count = batch->sync_count = 0;
}

void batch_pass_edge(struct batch *batch, uint64_t position)
{
    for (size_t i = 0; i < batch->listener_count && !batch->failed; i++) {
        const struct listener *listener = &batch->listeners[i];

        batch->failed = listener->edge && !listener->edge(listener->user, position);
    }
    if (batch->line_filter) {
        batch->line_filter->thread = NULL;
        line_filter_turn_to(batch->line_filter, batch->thread);
    }
}

// 1 if the piece's patterns begin with the instruction itself, or else 0.
static size_t first_access(const struct piece *piece)
{
    return piece->pattern_count && piece->patterns->event.kind == XTRACE_EVENT_INSTRUCTION;
}

// Adds an event of a piece with ROLE_WORK.
static void add_work(struct batch *batch, const struct piece *piece, const uint64_t *record,
                     struct xtrace_event event, struct access_place place)
{
    event.address += place.offset;
    if (batch->values && (event.kind == XTRACE_EVENT_READ || event.kind == XTRACE_EVENT_WRITE))
        value_events_access(batch, piece->path, piece->first, record, event, place);
    else
        batch_add(batch, event);
}

static void end_work(struct batch *batch, const struct piece *piece, const uint64_t *record)
{
    if (batch->values && !piece_is_unfinished(piece))
        value_events_registers(batch, piece->path, piece->first, record);
}

// With a line filter, only one round in each cache line, and the last round, need events.
static uint64_t next_round(const struct batch *batch, const struct piece *piece, uint64_t round,
                           uint64_t end)
{
    uint32_t size = piece->patterns->event.size;
    uint64_t in_line = batch->line_filter && size ? (1 << LINE_FILTER_LINE_SHIFT) / size : 0;

    return in_line && end - round > in_line ? round + in_line : round + 1;
}

void batch_add_rounds(struct batch *batch, const struct piece *piece, const uint64_t *record,
                      uint64_t first, uint64_t end, bool rep_each)
{
    size_t accesses = first_access(piece), each_round = rep_each ? 0 : accesses;
    bool downward = piece->path->access_count && record[piece->first->work + 1];

    if (accesses && !piece_is_unfinished(piece) && (!rep_each || first == end))
        batch_add(batch, piece->patterns->event);
    for (uint64_t round = first; round < end && each_round < piece->pattern_count;
         round = next_round(batch, piece, round, end)) {
        for (size_t i = each_round; i < piece->pattern_count; i++) {
            struct xtrace_event event = pattern_event(&piece->patterns[i], record);

            add_work(batch, piece, record, event,
                     (struct access_place){.offset = (downward ? -round : round) * event.size});
        }
    }
    if (end == record[piece->first->work])
        end_work(batch, piece, record);
}

static void add_masked(struct batch *batch, const struct piece *piece, const uint64_t *record,
                       struct xtrace_event event)
{
    event.size = mask_access_size(event.insn->op);
    for (uint64_t left = mask_accesses(event.insn->op, record[piece->first->mask]); left;
         left &= left - 1)
        add_work(batch, piece, record, event,
                 (struct access_place){.offset = (uint64_t)__builtin_ctzll(left) * event.size});
}

void batch_add_lanes(struct batch *batch, const struct piece *piece, const uint64_t *record)
{
    size_t accesses = first_access(piece);

    if (accesses && !piece_is_unfinished(piece))
        batch_add(batch, piece->patterns->event);
    for (size_t i = accesses; i < piece->pattern_count; i++) {
        struct xtrace_event event = pattern_event(&piece->patterns[i], record);

        if (op_is_masked(piece->first->insn->op))
            add_masked(batch, piece, record, event);
        else if (record[piece->first->work] >> piece->patterns[i].lane & 1)
            add_work(batch, piece, record, event,
                     (struct access_place){.lane = piece->patterns[i].lane});
    }
    end_work(batch, piece, record);
}
