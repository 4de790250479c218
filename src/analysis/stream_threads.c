// Keeps a position for each thread and process, as the notices tell of their lives.
#include "analysis/stream_state.h"

#include "analysis/places/places.h"
#include "analysis/value_events.h"
#include "analysis/wants.h"
#include "util/message.h"

// A new process takes after its parent's, if that is not NULL.
static struct process_position *process_position_of(struct stream *stream,
                                                    const struct xtrace_process *process,
                                                    const struct thread_position *parent)
{
    struct process_position *process_position = map_get(&stream->processes, process->number);

    if (process_position)
        return process_position;
    process_position = xcalloc(1, sizeof *process_position);
    process_position->unmarked =
        parent ? parent->process->unmarked : selection_starts_unmarked(stream->pipeline.selection);
    if (parent)
        suspended_copy(&process_position->suspended, &parent->process->suspended);
    map_put(&stream->processes, process->number, process_position);
    return process_position;
}

// Puts the thread at the bottom of a fresh stack.
static void reset_frames(const struct stream *stream, struct thread_position *position,
                         uint64_t top)
{
    ARRAY_FINISH(position->stacks.outer);
    position->stacks = (struct stacks){
        .inside = !stream->pipeline.selection->functions.count,
        .current.top = top,
        .suspended = &position->process->suspended,
    };
    position->go = (struct go_thread){.parked = &position->process->parked};
    position->outside_seen = position->process->outside.total;
    position->calls.count = 0;
    position->resolver = NULL;
}

struct thread_position *stream_position_of(struct stream *stream,
                                           const struct xtrace_thread *thread,
                                           const struct thread_position *parent)
{
    struct thread_position *position = map_get(&stream->threads, thread->number);

    if (position)
        return position;
    position = xcalloc(1, sizeof *position);
    position->counts.thread = thread;
    position->is_excluded = stream->pipeline.selection->first_thread_only && thread->number;
    if (stream->pipeline.planner.step_maker) {
        position->walk = calls_walk(stream->calls, thread);
        position->walk->counts_late = true;
    }
    position->process = process_position_of(stream, thread->process, parent);
    reset_frames(stream, position, 0);
    map_put(&stream->threads, thread->number, position);
    return position;
}

void thread_position_destroy(struct thread_position *position)
{
    ARRAY_FINISH(position->stacks.outer);
    ARRAY_FINISH(position->tag_record);
    core_model_destroy(position->core);
    free(position);
}

// For an event that has no instruction to give it a call stack.
static void turn_to_stack(struct stream *stream, const struct thread_position *position)
{
    if (stream->pipeline.piece_counts.by_stack)
        piece_counts_move_to(&stream->pipeline.piece_counts, position->walk->here);
}

// Both events have the call stack that the signal interrupted.
static void announce_signal(struct stream *stream, struct thread_position *position,
                            const struct notice *notice)
{
    bool enters = notice->kind == NOTICE_HANDLER;

    if (!(stream->wants & WANTS_SIGNALS))
        return;
    if (enters && !notice->signal && !stream->warned_of_signals) {
        message_warning("this recording has neither the numbers of signals nor the returns of "
                        "their handlers; record the program again");
        stream->warned_of_signals = true;
    }
    stream_begin_delivery(stream, position, position->stepped);
    turn_to_stack(stream, position);
    pipeline_signal(&stream->pipeline, position,
                    (struct xtrace_event){.address = notice->signal,
                                          .kind = enters ? XTRACE_EVENT_SIGNAL_ENTER
                                                         : XTRACE_EVENT_SIGNAL_RETURN});
    stream_end_delivery(stream);
}

static void announce(struct stream *stream, const struct xtrace_thread *thread,
                     enum xtrace_event_kind kind)
{
    const struct thread_position *position = map_get(&stream->threads, thread->number);

    stream->pipeline.batch.thread = thread;
    turn_to_stack(stream, position);
    if (stream->wants & XTRACE_WANTS(kind) && !position->is_excluded)
        batch_add(&stream->pipeline.batch, (struct xtrace_event){.kind = kind});
    stream_end_delivery(stream);
}

static void start_thread(struct stream *stream, const struct notice *notice)
{
    const struct thread_position *parent =
        notice->parent ? map_get(&stream->threads, notice->parent->number) : NULL;
    struct thread_position *position = stream_position_of(stream, notice->thread, parent);

    reset_frames(stream, position, notice->stack);
    if (parent && parent != position && !notice->stack)
        stacks_inherit(&position->stacks, &parent->stacks);
}

static void end_thread(struct stream *stream, struct thread_position *position)
{
    const struct xtrace_thread *thread = position->counts.thread;

    stream_settle(stream, position);
    announce(stream, thread, XTRACE_EVENT_THREAD_END);
    map_remove(&stream->threads, thread->number);
    thread_position_destroy(position);
}

static void begin_image(struct stream *stream, struct thread_position *position, uint64_t top)
{
    stream_settle(stream, position);
    reset_frames(stream, position, top);
    suspended_finish(&position->process->suspended);
    parked_goroutines_finish(&position->process->parked);
    if (position->core)
        core_model_reset(position->core, stream->pipeline.planner.models);
}

static void follow_marks(struct stream *stream, const struct notice *notice,
                         struct thread_position *position)
{
    if (position->unresolved == ROLE_TAG && notice->kind == NOTICE_MARK)
        stream_settle(stream, position);
    marking_notice(stream->marking, notice, position,
                   notice->parent ? map_get(&stream->threads, notice->parent->number) : NULL);
}

void stream_take_notice(void *user, const struct notice *given)
{
    struct stream *stream = user;
    struct notice own = *given, *notice = &own;
    struct record_joiner *record_joiner =
        stream->unfiltered.record_sink ? &stream->unfiltered : &stream->pipeline.record_joiner;

    if (notice->kind == NOTICE_STRING && stream->pipeline.batch.values)
        strings_add(&stream->pipeline.batch.values->strings, &notice->string);
    if (notice->kind == NOTICE_THREAD_START)
        start_thread(stream, notice);

    struct thread_position *position = stream_position_of(stream, notice->thread, NULL);
    notice->mark.is_outside_window |= stream->pipeline.window.phase != WINDOW_OPEN;
    if (stream->marking)
        follow_marks(stream, notice, position);
    if (notice->kind == NOTICE_HANDLER || notice->kind == NOTICE_HANDLER_RETURN)
        announce_signal(stream, position, notice);
    if (notice->kind == NOTICE_THREAD_END)
        end_thread(stream, position);
    else if (notice->kind == NOTICE_EXEC)
        begin_image(stream, position, notice->stack);
    else if (notice->kind == NOTICE_HANDLER && stream->pipeline.selection->functions.count)
        pipeline_enter_handler(position, notice->stack);
    if (stream->calls)
        calls_notice(stream->calls, notice);

    places_note(notice);
    if (record_joiner->record_sink && !record_joiner->failed)
        record_joiner->failed =
            !record_joiner->record_sink->notice(record_joiner->record_sink->user, notice);
    if (notice->kind == NOTICE_THREAD_START)
        announce(stream, notice->thread, XTRACE_EVENT_THREAD_START);
    stream_end_delivery(stream);
}
