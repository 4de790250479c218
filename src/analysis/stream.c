#include "analysis/stream.h"

#include "analysis/detail.h"
#include "analysis/places/places.h"
#include "analysis/selection_warnings.h"
#include "analysis/stream_state.h"
#include "analysis/value_events.h"
#include "analysis/wants.h"
#include "symbols/generated/generated_names.h"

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

// Whether the path records are only for a record sink or for the events of branches, and all count.
static bool may_leave_counting_to_engines(const struct stream *stream)
{
    const struct pipeline *pipeline = &stream->pipeline;
    const struct report *report = dispatcher_report(stream->dispatcher);
    uint32_t wants = stream->wants & ~WANTS_THREADS;

    // The order of tallies decides which thread has an instruction's `firsts`, as in a replay.
    if (report->by[BY_THREAD].present || report->by[BY_PROCESS].present)
        return false;

    if (selection_is_partial(pipeline->selection) || code_filter_is_set(pipeline->planner.filter) ||
        stream->calls || stream->marking || pipeline->planner.models || stream->feeds_listeners ||
        stream->record_sink_only)
        return false;
    return wants ? wants == WANTS_BRANCHES : stream->unfiltered.record_sink != NULL;
}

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
    stream->takes_call_sums = call_sums_suffice(options, selection, stream->wants);
    stream->takes_spans = spans_suffice(options, selection, stream->wants);
    stream->feeds_listeners = listeners_take_records(options, selection);
    stream->takes_bare_records = bare_records_suffice(options, selection);
    if (stream->feeds_listeners)
        stream->wants &= ~WANTS_INSTRUCTIONS;
    stream_add_models(stream, &counting->models);

    pipeline->selection = selection;
    pipeline->rep_each = counting->rep_each;
    pipeline->window = window_at(0, selection);
    pipeline->at_edge = selection->windows.count ? stream_cross_edge : NULL;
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
    stream->takes_tallies = may_leave_counting_to_engines(stream);
    return stream;
}

void stream_expect_all_records(struct stream *stream)
{
    if (stream->detail < DETAIL_PATH)
        stream->detail = DETAIL_PATH;
    stream->pipeline.piece_counts.dispatcher = stream->dispatcher;
    stream->takes_bare_records &= stream->record_sink_only;
    stream->takes_tallies = false;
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
        stream->progress(stream->progress_user, stream->pipeline.instructions, stream->latest);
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

struct sink stream_sink(struct stream *stream)
{
    struct sink sink = {
        .user = stream,
        .inventory = stream->inventory,
        .tally = on_tally,
        .sum = dispatcher_takes_sums(stream->dispatcher) ? on_sum : NULL,
        .ignores_threads =
            stream->detail == DETAIL_TALLIES && dispatcher_ignores_threads(stream->dispatcher),
        .retire = stream->detail == DETAIL_TALLIES && !dispatcher_keeps_insns(stream->dispatcher)
                      ? on_retire
                      : NULL,
        .progress = stream->progress ? on_progress : NULL,
        .detail = stream->detail,
        .wants_clock = wants_clock(stream),
        .wants_tallies = stream->takes_tallies,
        .routes = stream->takes_bare_records ? &stream->routes : NULL,
        .wants_frames = stream->calls || stream->pipeline.role_finder.for_any,
        .probes = probes_for,
        .records = stream_take_records,
        .notice = stream_take_notice,
        .wants_regions =
            stream->pipeline.role_finder.for_any || (stream->marking && stream->marking->by_region),
        .answer = stream->pipeline.selection->requests || stream->pipeline.role_finder.for_any
                      ? on_request
                      : NULL,
        .obeys_requests = stream->pipeline.selection->requests,
        .wish = &stream->wish,
    };

    stream_offer_models(stream, &sink);
    stream_offer_gaps(stream, &sink);
    stream_offer_spans(stream, &sink);
    stream_offer_call_sums(stream, &sink);
    return sink;
}

bool stream_conclude(struct stream *stream)
{
    MAP_FOR_EACH(entry, &stream->threads)
        stream_settle(stream, entry->value);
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
        thread_position_destroy(entry->value);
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
    branch_feed_finish(&stream->branch_feed);
    calls_destroy(stream->calls);
    stream->inventory->stack_view = NULL;
    role_finder_finish(&pipeline->role_finder);
    places_forget(stream->inventory);
    route_table_finish(&stream->routes);
    free(pipeline->batch.line_filter);
    check_table_finish(&stream->inline_models.checks);
    if (pipeline->batch.values)
        strings_finish(&pipeline->batch.values->strings);
    free(pipeline->batch.values);
    free(stream);
}
