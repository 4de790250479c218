// Takes one thread's path records through the pipeline.
#include "analysis/stream_state.h"
#include "analysis/wants.h"

void stream_begin_delivery(struct stream *stream, struct thread_position *position, bool stepped)
{
    struct pipeline *pipeline = &stream->pipeline;

    piece_counts_turn_to(
        &pipeline->piece_counts,
        stream->marking ? marking_turn_to(stream->marking, position) : &position->counts, stepped);
    if (pipeline->batch.line_filter)
        line_filter_turn_to(pipeline->batch.line_filter, position->counts.thread);
    if (position->walk)
        position->walk->is_stepped = stepped;
    if (pipeline->planner.models && !position->core)
        position->core = core_model_create(pipeline->planner.models);
    pipeline->simulator.core = position->core;
    pipeline->planner.thread = pipeline->batch.thread = pipeline->record_joiner.thread =
        stream->unfiltered.thread = position->counts.thread;
    pipeline->record_joiner.stepped = stream->unfiltered.stepped = position->stepped = stepped;
}

void stream_end_delivery(struct stream *stream)
{
    struct pipeline *pipeline = &stream->pipeline;

    pipeline_flush_events(pipeline);
    record_joiner_flush(&pipeline->record_joiner);
    record_joiner_flush(&stream->unfiltered);
    if (stream_failed(stream))
        stream->wish = SINK_RELEASE;
    else if (pipeline->window.phase == WINDOW_PASSED)
        stream->wish = pipeline->selection->kill_at_limit ? SINK_KILL : SINK_RELEASE;
}

void stream_cross_edge(void *user, struct thread_position *position)
{
    struct stream *stream = user;
    struct pipeline *pipeline = &stream->pipeline;

    stream_end_delivery(stream);
    MAP_FOR_EACH(entry, &stream->threads) {
        struct thread_position *each = entry->value;

        piece_counts_tally(&pipeline->piece_counts, &each->counts);
        if (pipeline->window.phase != WINDOW_OPEN) // their returns would go unseen
            each->calls.count = 0;
    }
    if (stream->marking)
        periods_tally(&stream->marking->periods);
    dispatcher_pass_edge(stream->dispatcher, pipeline->window.start);
    batch_pass_edge(&pipeline->batch, pipeline->window.start);
    stream_begin_delivery(stream, position, position->stepped);
}

// The counts that wait to be tallied are kept by node, so they go first.
static void make_room_for_calls(struct stream *stream)
{
    enum { MOST_KEPT = 1 << 20 };
    struct piece_counts *piece_counts = &stream->pipeline.piece_counts;

    if (!calls_are_crowded(stream->calls) &&
        (!piece_counts->by_stack || piece_counts->kept < MOST_KEPT))
        return;
    MAP_FOR_EACH(entry, &stream->threads) {
        struct thread_position *position = entry->value;

        if (position->unresolved == ROLE_TAG) // it holds on to its node for one more piece
            return;
        if (piece_counts->by_stack)
            piece_counts_tally(piece_counts, &position->counts);
    }
    if (stream->marking)
        periods_tally(&stream->marking->periods);
    piece_counts->kept = piece_counts->node = 0;
    calls_make_room(stream->calls);
}

// At DETAIL_PROBES, the pipeline is needed only for events.
static bool needs_pipeline(const struct stream *stream)
{
    return stream->pipeline.window.phase != WINDOW_PASSED &&
           (stream->detail >= DETAIL_PATH || stream->wants || stream->pipeline.planner.models);
}

void stream_take_records(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                         size_t count, bool stepped)
{
    struct stream *stream = user;
    struct thread_position *position = stream_position_of(stream, thread, NULL);

    const struct path *first = path_of(&stream->inventory->paths, words, words + count);

    stream->latest = first ? first->instrs->insn : NULL;
    stream_begin_delivery(stream, position, stepped);

    uint64_t listened = stream->feeds_listeners ? stream_feed_listeners(stream, words, count) : 0;
    if (stream->unfiltered.record_sink && count)
        record_joiner_add_records(&stream->unfiltered, words, count);
    if (stream->takes_tallies && stream->wants & WANTS_BRANCHES)
        stream->pipeline.instructions += branch_feed_take(
            &stream->branch_feed, &stream->inventory->paths, &stream->pipeline.batch, words, count);
    else if ((stream->record_sink_only || stream->takes_tallies) && stream->unfiltered.record_sink)
        stream->pipeline.instructions = *stream->unfiltered.record_sink->instructions;
    else if (stream->takes_bare_records)
        stream->pipeline.instructions = listened;
    else if (needs_pipeline(stream))
        pipeline_feed(&stream->pipeline, position, words, count);
    if (stream->calls && !position->walk)
        calls_feed(stream->calls, thread, words, count, stepped);
    stream_end_delivery(stream);
    if (stream->calls)
        make_room_for_calls(stream);
}

void stream_settle(struct stream *stream, struct thread_position *position)
{
    stream_begin_delivery(stream, position, position->stepped);
    pipeline_break(&stream->pipeline, position);
    stream_end_delivery(stream);
    piece_counts_tally(&stream->pipeline.piece_counts, &position->counts);
}
