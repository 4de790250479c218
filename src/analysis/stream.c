#include "analysis/stream.h"

#include "analysis/calls/calls.h"
#include "analysis/marking.h"
#include "analysis/pipeline.h"
#include "analysis/places/places.h"
#include "analysis/selection_warnings.h"
#include "analysis/value_events.h"
#include "analysis/wants.h"
#include "models/inline_models.h"
#include "symbols/generated/generated_names.h"
#include "util/message.h"

struct stream {
    struct inventory *inventory;
    struct dispatcher *dispatcher;
    uint32_t wants;
    enum detail detail;
    enum sink_wish wish;
    void *progress_user;
    void (*progress)(void *user, uint64_t instructions, const struct xtrace_insn *where);
    const struct path *latest;       // one that was passed lately, or NULL
    struct map threads, processes;   // their positions, by number
    struct record_joiner unfiltered; // feeds the record sink directly when there is no filter
    bool record_sink_only;
    bool warned_of_signals;
    struct calls *calls;                // or NULL
    struct marking *marking;            // or NULL
    struct inline_models inline_models; // its settings are NULL unless the models run inline
    struct pipeline pipeline;
};

static bool needs_calls(const struct dispatcher *dispatcher)
{
    return dispatcher_report(dispatcher)->calls.present || dispatcher_wants_stacks(dispatcher);
}

// Whether call stacks have to be followed through the pipeline, piece by piece.
static bool calls_need_pipeline(const struct dispatcher *dispatcher,
                                const struct selection *selection)
{
    const struct dispatcher_options *counting = dispatcher_options(dispatcher);
    const struct call_tree *tree = &dispatcher_report(dispatcher)->calls;

    if (dispatcher_wants_stacks(dispatcher))
        return true;
    return tree->present && (tree->columns.count || selection_is_partial(selection) ||
                             code_filter_is_set(counting->filter) || counting->rep_each);
}

static bool calls_need_every_path(const struct dispatcher *dispatcher,
                                  const struct selection *selection)
{
    return calls_need_pipeline(dispatcher, selection) ||
           (dispatcher_report(dispatcher)->calls.present &&
            (selection->inlined || dispatcher_options(dispatcher)->sites));
}

static void follow_calls(struct stream *stream, struct call_tree *tree)
{
    struct pipeline *pipeline = &stream->pipeline;

    stream->calls = calls_create(&(struct calls_options){
        .tree = tree,
        .paths = &stream->inventory->paths,
        .inlined = pipeline->selection->inlined,
        .take_site_call =
            dispatcher_options(stream->dispatcher)->sites ? dispatcher_site_call : NULL,
        .user = stream->dispatcher,
    });
    pipeline->role_finder.calls = true;
    if (calls_need_pipeline(stream->dispatcher, pipeline->selection))
        pipeline->planner.step_maker = calls_step_maker(stream->calls);
    if (tree->columns.count || dispatcher_wants_stacks(stream->dispatcher))
        pipeline->piece_counts.by_stack = calls_live_tree(stream->calls);
    if (dispatcher_wants_stacks(stream->dispatcher))
        stream->inventory->stack_view = calls_view(stream->calls, &pipeline->piece_counts.node);
}

static bool needs_marking(const struct dispatcher *dispatcher, const struct selection *selection)
{
    return selection->requests || dispatcher_report(dispatcher)->by[BY_REGION].present;
}

static enum detail detail_for(const struct stream_options *options,
                              const struct selection *selection, uint32_t wants)
{

    if (options->record_sink || wants & WANTS_ACCESSES)
        return DETAIL_ADDRESSES;
    if (wants & (WANTS_INSTRUCTIONS | WANTS_BRANCHES) || selection_is_partial(selection) ||
        needs_marking(options->dispatcher, selection) ||
        calls_need_every_path(options->dispatcher, selection))
        return DETAIL_PATH;
    return wants || dispatcher_report(options->dispatcher)->calls.present ? DETAIL_PROBES
                                                                          : DETAIL_TALLIES;
}

// The models run inline if nothing else needs path records, and otherwise ask for all of those.
static void add_models(struct stream *stream, const struct model_settings *models)
{
    struct pipeline *pipeline = &stream->pipeline;
    enum detail least = models->caches ? DETAIL_ADDRESSES : DETAIL_PATH;

    pipeline->simulator = (struct simulator){
        .settings = models, .make_room = piece_counts_post_misses, .user = &pipeline->piece_counts};
    if (!has_models(models))
        return;
    pipeline->simulator.log = pipeline->piece_counts.miss_log = xcalloc(1, sizeof(struct miss_log));
    pipeline->piece_counts.miss_dispatcher = stream->dispatcher;
    if (stream->detail == DETAIL_TALLIES && models_can_run_inline(models)) {
        stream->inline_models.settings = models;
        least = DETAIL_PROBES;
    }
    if (stream->detail < least)
        stream->detail = least;
}

static void cross_edge(void *user, struct thread_position *position);

struct stream *stream_create(const struct stream_options *options)
{
    static const struct selection everything;
    const struct selection *selection = options->selection ? options->selection : &everything;
    const struct dispatcher_options *counting = dispatcher_options(options->dispatcher);
    struct stream *stream = xcalloc(1, sizeof *stream);
    struct pipeline *pipeline = &stream->pipeline;

    stream->dispatcher = options->dispatcher;
    stream->inventory = options->inventory;
    stream->progress = options->progress;
    stream->progress_user = options->progress_user;
    stream->wants = dispatcher_wants(options->dispatcher);
    for (size_t i = 0; i < options->listener_count; i++)
        stream->wants = wants_join(stream->wants, options->listeners[i].wants);
    stream->detail = detail_for(options, selection, stream->wants);
    add_models(stream, &counting->models);

    pipeline->selection = selection;
    pipeline->rep_each = counting->rep_each;
    pipeline->window = window_at(0, selection);
    pipeline->at_edge = selection->windows.count ? cross_edge : NULL;
    pipeline->user = stream;
    pipeline->role_finder = (struct role_finder){
        .selection = selection,
        .syncs = stream->wants & WANTS_SYNCS,
        .times = stream->wants & XTRACE_WANTS_TIMES,
        .for_any = options->record_sink,
    };
    pipeline->planner =
        (struct planner){.paths = &options->inventory->paths,
                         .models = has_models(&counting->models) ? &counting->models : NULL,
                         .wants = stream->wants,
                         .filter = counting->filter,
                         .role_finder = &pipeline->role_finder};
    pipeline->piece_counts.dispatcher = stream->detail >= DETAIL_PATH ? options->dispatcher : NULL;
    pipeline->batch.dispatcher = options->dispatcher;
    pipeline->batch.sieve.kinds = stream->wants;
    dispatcher_use_sieve(options->dispatcher, &pipeline->batch.sieve);
    if (stream->wants & XTRACE_WANTS_NEW_LINES &&
        !(stream->wants & (WANTS_INSTRUCTIONS | WANTS_BRANCHES)))
        pipeline->batch.line_filter = xcalloc(1, sizeof *pipeline->batch.line_filter);
    if (stream->wants & WANTS_VALUE_KINDS)
        pipeline->batch.values = xcalloc(1, sizeof *pipeline->batch.values);
    pipeline->batch.listeners = options->listeners;
    pipeline->batch.listener_count = options->listener_count;
    if (selection_is_partial(selection) || code_filter_is_set(counting->filter))
        pipeline->record_joiner.record_sink = options->record_sink;
    else
        stream->unfiltered.record_sink = options->record_sink;
    stream->record_sink_only = options->record_sink_only;
    if (options->record_sink || needs_calls(options->dispatcher) ||
        dispatcher_names_code(options->dispatcher))
        generated_names_enable(&options->inventory->modules);
    if (needs_calls(options->dispatcher))
        follow_calls(stream, &dispatcher_report(options->dispatcher)->calls);
    if (needs_marking(options->dispatcher, selection))
        stream->marking = marking_create(pipeline, &stream->threads,
                                         dispatcher_report(options->dispatcher)->calls.present
                                             ? calls_live_tree(stream->calls)
                                             : NULL);
    return stream;
}

void stream_expect_all_records(struct stream *stream)
{
    if (stream->detail < DETAIL_PATH)
        stream->detail = DETAIL_PATH;
    stream->pipeline.piece_counts.dispatcher = stream->dispatcher;
}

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

static struct thread_position *thread_position_of(struct stream *stream,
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

static void destroy_thread_position(struct thread_position *position)
{
    ARRAY_FINISH(position->stacks.outer);
    ARRAY_FINISH(position->tag_record);
    core_model_destroy(position->core);
    free(position);
}

static void begin_delivery(struct stream *stream, struct thread_position *position, bool stepped)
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

static void end_delivery(struct stream *stream)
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

// All that has been counted so far belongs to the stretch that has ended.
static void cross_edge(void *user, struct thread_position *position)
{
    struct stream *stream = user;
    struct pipeline *pipeline = &stream->pipeline;

    end_delivery(stream);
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
    begin_delivery(stream, position, position->stepped);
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

static void on_records(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                       size_t count, bool stepped)
{
    struct stream *stream = user;
    struct thread_position *position = thread_position_of(stream, thread, NULL);

    stream->latest = path_of(&stream->inventory->paths, words, words + count);
    begin_delivery(stream, position, stepped);
    if (stream->unfiltered.record_sink && count)
        record_joiner_add_records(&stream->unfiltered, words, count);
    if (stream->record_sink_only && stream->unfiltered.record_sink)
        stream->pipeline.instructions = *stream->unfiltered.record_sink->instructions;
    else if (needs_pipeline(stream))
        pipeline_feed(&stream->pipeline, position, words, count);
    if (stream->calls && !position->walk)
        calls_feed(stream->calls, thread, words, count, stepped);
    end_delivery(stream);
    if (stream->calls)
        make_room_for_calls(stream);
}

// Delivers all that the thread has done so far.
static void settle(struct stream *stream, struct thread_position *position)
{
    begin_delivery(stream, position, position->stepped);
    pipeline_break(&stream->pipeline, position);
    end_delivery(stream);
    piece_counts_tally(&stream->pipeline.piece_counts, &position->counts);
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
    begin_delivery(stream, position, position->stepped);
    turn_to_stack(stream, position);
    pipeline_signal(&stream->pipeline, position,
                    (struct xtrace_event){.address = notice->signal,
                                          .kind = enters ? XTRACE_EVENT_SIGNAL_ENTER
                                                         : XTRACE_EVENT_SIGNAL_RETURN});
    end_delivery(stream);
}

static void announce(struct stream *stream, const struct xtrace_thread *thread,
                     enum xtrace_event_kind kind)
{
    const struct thread_position *position = map_get(&stream->threads, thread->number);

    stream->pipeline.batch.thread = thread;
    turn_to_stack(stream, position);
    if (stream->wants & XTRACE_WANTS(kind) && !position->is_excluded)
        batch_add(&stream->pipeline.batch, (struct xtrace_event){.kind = kind});
    end_delivery(stream);
}

static void start_thread(struct stream *stream, const struct notice *notice)
{
    const struct thread_position *parent =
        notice->parent ? map_get(&stream->threads, notice->parent->number) : NULL;
    struct thread_position *position = thread_position_of(stream, notice->thread, parent);

    reset_frames(stream, position, notice->stack);
    if (parent && parent != position && !notice->stack)
        stacks_inherit(&position->stacks, &parent->stacks);
}

static void end_thread(struct stream *stream, struct thread_position *position)
{
    const struct xtrace_thread *thread = position->counts.thread;

    settle(stream, position);
    announce(stream, thread, XTRACE_EVENT_THREAD_END);
    map_remove(&stream->threads, thread->number);
    destroy_thread_position(position);
}

static void begin_image(struct stream *stream, struct thread_position *position, uint64_t top)
{
    settle(stream, position);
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
        settle(stream, position);
    marking_notice(stream->marking, notice, position,
                   notice->parent ? map_get(&stream->threads, notice->parent->number) : NULL);
}

static void on_notice(void *user, const struct notice *given)
{
    struct stream *stream = user;
    struct notice own = *given, *notice = &own;
    struct record_joiner *record_joiner =
        stream->unfiltered.record_sink ? &stream->unfiltered : &stream->pipeline.record_joiner;

    if (notice->kind == NOTICE_STRING && stream->pipeline.batch.values)
        strings_add(&stream->pipeline.batch.values->strings, &notice->string);
    if (notice->kind == NOTICE_THREAD_START)
        start_thread(stream, notice);

    struct thread_position *position = thread_position_of(stream, notice->thread, NULL);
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
    end_delivery(stream);
}

static void on_tally(void *user, const struct xtrace_tally *tally, bool stepped)
{
    dispatcher_tally(((struct stream *)user)->dispatcher, tally, stepped);
}

static void on_sum(void *user, const struct xtrace_tally *tally, bool stepped)
{
    dispatcher_sum(((struct stream *)user)->dispatcher, tally, stepped);
}

static void on_retire(void *user, const struct xtrace_insn *insn)
{
    dispatcher_retire(((struct stream *)user)->dispatcher, insn);
}

static void on_progress(void *user, uint64_t instructions, const struct xtrace_insn *where)
{
    const struct stream *stream = user;

    if (stream->detail >= DETAIL_PATH)
        stream->progress(stream->progress_user, stream->pipeline.instructions,
                         stream->latest ? stream->latest->instrs->insn : NULL);
    else
        stream->progress(stream->progress_user, instructions, where);
}

static bool wants_clock(const struct stream *stream)
{
    return stream->calls && stream->detail == DETAIL_PROBES;
}

static unsigned probes_for(void *user, const struct xtrace_insn *insn)
{
    struct stream *stream = user;
    unsigned probes = role_finder_probes(&stream->pipeline.role_finder, insn);

    if (wants_clock(stream) &&
        (call_step_needs_record(calls_step_maker(stream->calls), insn) || probes))
        probes |= PROBE_CLOCK;
    return probes;
}

// A recording has the requests even if they are not obeyed.
static void on_request(void *user, struct client_request *request)
{
    if (((struct stream *)user)->pipeline.selection->requests)
        marking_answer(request);
}

static struct simulator *simulator_for(void *user, const struct xtrace_thread *thread)
{
    struct stream *stream = user;

    begin_delivery(stream, thread_position_of(stream, thread, NULL), false);
    return &stream->pipeline.simulator;
}

static void on_mispredictions(void *user, const struct xtrace_thread *thread, uintptr_t miss,
                              uint64_t count)
{
    struct misses misses = {0};

    misses.of[miss_entry_kind(miss)] = count;
    dispatcher_misses(((struct stream *)user)->dispatcher, thread, miss_entry_insn(miss), &misses);
}

// Whether every instruction counts towards the windows, and nothing has to see those in the gaps.
static bool may_leave_gaps(const struct stream *stream)
{
    const struct pipeline *pipeline = &stream->pipeline;
    const struct selection *selection = pipeline->selection;

    return (selection->skip || selection->windows.count) && !selection_has_regions(selection) &&
           !code_filter_is_set(pipeline->planner.filter) && !pipeline->rep_each &&
           !pipeline->planner.models && !stream->calls;
}

static uint64_t gap_ahead(void *user)
{
    const struct window *window = &((struct stream *)user)->pipeline.window;

    return window->phase == WINDOW_AHEAD ? window->left : 0;
}

static bool on_unrecorded(void *user, const struct xtrace_thread *thread, uint64_t instructions)
{
    struct stream *stream = user;
    struct pipeline *pipeline = &stream->pipeline;

    pipeline->instructions += instructions;
    if (pipeline->selection->first_thread_only && thread->number)
        return true;
    if (instructions >= gap_ahead(stream))
        return false;
    pipeline->window.left -= instructions;
    return true;
}

struct sink stream_sink(struct stream *stream)
{
    struct inline_models *models = stream->inline_models.settings ? &stream->inline_models : NULL;

    stream->inline_models.simulator_for = simulator_for;
    stream->inline_models.take_mispredictions = on_mispredictions;

    return (struct sink){
        .user = stream,
        .inventory = stream->inventory,
        .tally = on_tally,
        .sum = dispatcher_takes_sums(stream->dispatcher) ? on_sum : NULL,
        .retire = stream->detail == DETAIL_TALLIES && !dispatcher_keeps_insns(stream->dispatcher)
                      ? on_retire
                      : NULL,
        .progress = stream->progress ? on_progress : NULL,
        .detail = stream->detail,
        .wants_clock = wants_clock(stream),
        .wants_frames = stream->calls || stream->pipeline.role_finder.for_any,
        .inline_models = models,
        .models_want_addresses = models && models->settings->caches,
        .probes = models ? NULL : probes_for,
        .records = on_records,
        .notice = on_notice,
        .wants_regions =
            stream->pipeline.role_finder.for_any || (stream->marking && stream->marking->by_region),
        .answer = stream->pipeline.selection->requests || stream->pipeline.role_finder.for_any
                      ? on_request
                      : NULL,
        .obeys_requests = stream->pipeline.selection->requests,
        .gap_ahead = may_leave_gaps(stream) ? gap_ahead : NULL,
        .unrecorded = on_unrecorded,
        .wish = &stream->wish,
    };
}

bool stream_conclude(struct stream *stream)
{
    MAP_FOR_EACH(entry, &stream->threads)
        settle(stream, entry->value);
    if (stream->marking)
        marking_conclude(stream->marking);
    if (stream->calls)
        calls_conclude(stream->calls);
    return stream_failed(stream) || selection_warn(&stream->pipeline);
}

bool stream_has_killed(const struct stream *stream)
{
    return stream->wish == SINK_KILL;
}

bool stream_failed(const struct stream *stream)
{
    return stream->pipeline.batch.failed || stream->pipeline.record_joiner.failed ||
           stream->unfiltered.failed;
}

void stream_destroy(struct stream *stream)
{
    struct pipeline *pipeline = &stream->pipeline;

    pipeline->piece_counts.dispatcher = pipeline->piece_counts.miss_dispatcher = NULL;
    marking_destroy(stream->marking);
    MAP_FOR_EACH(entry, &stream->threads) {
        piece_counts_tally(&pipeline->piece_counts,
                           &((struct thread_position *)entry->value)->counts);
        destroy_thread_position(entry->value);
    }
    MAP_FOR_EACH(entry, &stream->processes) {
        struct process_position *process_position = entry->value;

        suspended_finish(&process_position->suspended);
        parked_goroutines_finish(&process_position->parked);
    }
    map_finish(&stream->threads);
    map_finish_and_free(&stream->processes);
    piece_counts_finish(&pipeline->piece_counts);
    planner_finish(&pipeline->planner);
    calls_destroy(stream->calls);
    stream->inventory->stack_view = NULL;
    role_finder_finish(&pipeline->role_finder);
    places_forget(stream->inventory);
    free(pipeline->batch.line_filter);
    check_table_finish(&stream->inline_models.checks);
    if (pipeline->batch.values)
        strings_finish(&pipeline->batch.values->strings);
    free(pipeline->batch.values);
    free(stream);
}
