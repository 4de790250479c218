#include "cli/analysis.h"

#include <unistd.h>

#include "analysis/wants.h"
#include "cli/progress.h"
#include "counters/plugins/registry.h"
#include "output/file_name.h"
#include "tables/intern.h"
#include "util/failure.h"
#include "util/message.h"

// Only reports that are named have their headlines broken down by call stack, since that is slow.
static void add_call_tree(struct report *report, bool with_columns)
{
    headline_list headlines = headlines_of(&report->counters, false);
    call_column_list columns = {0};

    ARRAY_FOR_EACH(headline, headlines) {
        const struct xtrace_counter *counter = report->counters.items[headline->sheet];
        const struct xtrace_table *table = &counter->tables[headline->table];
        const struct xtrace_column *column = headline->column;
        char *metric = cell_path(&(struct cell){
            counter->name, table->key, table->shape == XTRACE_FIXED_ROWS ? table->rows->key : NULL,
            .column = column});

        if (with_columns && column->event)
            ARRAY_PUSH(columns, (struct call_column){intern(metric), intern(column->headline),
                                                     intern(column->event)});
        else if (with_columns)
            message_note("%s does not add up, so --calls cannot break it down", metric);
        free(metric);
    }
    call_tree_init(&report->calls, &columns);
    ARRAY_FINISH(columns);
    ARRAY_FINISH(headlines);
}

void analysis_init(struct analysis *analysis, struct options *options, struct inventory *inventory)
{
    struct report *report = &analysis->report;

    *analysis = (struct analysis){.options = options,
                                  .inventory = inventory,
                                  .rep_each = options->rep_each,
                                  .job = getpgrp()};
    report_init(report, &options->counters);
    if (options->calls)
        add_call_tree(report, options->reports_named);
    for (int key = 0; key < BY_KEY_COUNT; key++)
        report->by[key].present = options->by[key];
    ARRAY_FOR_EACH(filter, options->filters)
        ARRAY_PUSH(report->filters, *filter);
}

bool analysis_start_counters(struct analysis *analysis)
{
    struct options *options = analysis->options;
    struct dispatcher_options counting = {
        .rep_each = analysis->rep_each,
        .inlined = options->selection.inlined,
        .sites = options->format == FORMAT_CALLGRIND,
        .filter = &options->filter,
        .windows = &options->selection.windows,
        .models = options->models,
    };

    analysis->dispatcher = dispatcher_create(&analysis->report, &counting);
    return analysis->dispatcher;
}

void analysis_listen(struct analysis *analysis, const struct listener *listeners, size_t count)
{
    const struct options *options = analysis->options;

    analysis->stream = stream_create(&(struct stream_options){
        .inventory = analysis->inventory,
        .dispatcher = analysis->dispatcher,
        .listeners = listeners,
        .listener_count = count,
        .selection = &options->selection,
        .progress_user = &analysis->progress,
        .progress = !options->quiet && progress_begin(&analysis->progress, analysis->job)
                        ? progress_show
                        : NULL,
        .record_sink = analysis->record_sink,
        .record_sink_only = options->traces.count == 1 && !options_want_report(options),
    });
}

static bool any_trace_replaces(const struct analysis *analysis, const char *path)
{
    return traces_replace(&analysis->traces, path) ||
           window_traces_replace(analysis->window_traces, path);
}

static bool traces_stand_apart(const struct analysis *analysis)
{
    const char *recording = analysis->options->recording;

    // By default, a new recording has the name of the one that is replayed.
    if (recording && any_trace_replaces(analysis, recording)) {
        message_error("a trace would replace %s, from which it is made; name another file, as in "
                      "--trace=xtr:part.xtr",
                      recording);
        return false;
    }
    ARRAY_FOR_EACH(file, analysis->destination.files) {
        const char *path = output_file(file->output);

        if (path && any_trace_replaces(analysis, path)) {
            message_error("the report would replace the trace in %s; -o names only the report",
                          path);
            return false;
        }
    }
    return true;
}

// A run takes values if anything wants them. A recording has them or not.
static bool provide_values(struct analysis *analysis)
{
    struct path_table *paths = &analysis->inventory->paths;
    const char *recording = analysis->options->recording;
    bool are_wanted = dispatcher_wants(analysis->dispatcher) & WANTS_VALUE_KINDS;

    ARRAY_FOR_EACH(request, analysis->options->traces)
        are_wanted |= trace_request_has_values(request);
    if (!are_wanted)
        return true;
    if (recording && !paths->has_values) {
        message_error("%s holds no values; record with --trace=xtr,values=1", recording);
        return false;
    }
    paths->has_values = true;
    return true;
}

static bool open_traces(struct analysis *analysis, pid_t pid, uint64_t start_time)
{
    const struct options *options = analysis->options;
    const window_list *windows = &options->selection.windows;
    trace_request_list joint = {0}, by_window = {0};

    ARRAY_FOR_EACH(request, options->traces) {
        trace_request_list *list =
            windows->count && file_name_has_window(request->file) ? &by_window : &joint;

        ARRAY_PUSH(*list, *request);
        if (list == &joint && windows->count > 1)
            message_note("the %s trace has all windows, one after another; %%w in its name gives "
                         "each a file",
                         request->format->name);
    }

    bool good = traces_open(&analysis->traces, &joint, pid, options->append_pid, start_time);
    if (good && by_window.count) {
        analysis->window_traces = window_traces_open(&(struct window_traces_options){
            windows, &by_window, pid, options->append_pid, start_time, &analysis->traces});
        good = analysis->window_traces;
    }
    ARRAY_FINISH(joint);
    ARRAY_FINISH(by_window);
    return good;
}

bool analysis_open(struct analysis *analysis, pid_t pid, uint64_t start_time)
{
    struct options *options = analysis->options;
    struct traces *traces = &analysis->traces;

    if (!destination_open(&analysis->destination, options, &analysis->report.counters, pid) ||
        !open_traces(analysis, pid ? pid : getpid(), start_time) || !traces_stand_apart(analysis) ||
        !provide_values(analysis))
        return false;
    if (traces->recording)
        analysis->recorder = recorder_create(traces->recording, &analysis->inventory->paths,
                                             &analysis->report, start_time);
    if (analysis->recorder)
        analysis->record_sink = recorder_record_sink(analysis->recorder);
    else if (analysis->window_traces)
        analysis->record_sink = window_traces_record(
            analysis->window_traces, &analysis->inventory->paths, &analysis->report);
    ARRAY_FOR_EACH(listener, traces->listeners)
        ARRAY_PUSH(analysis->listeners, *listener);
    if (analysis->window_traces)
        ARRAY_PUSH(analysis->listeners, window_traces_listener(analysis->window_traces));
    analysis_listen(analysis, analysis->listeners.items, analysis->listeners.count);
    return true;
}

// An empty report must not pass for a good one.
static bool filters_matched(const struct code_filter *filter, const struct report *report)
{
    if (report->total.instructions || !code_filter_is_set(filter))
        return true;
    if (filter->modules.globs.count && !filter->modules.matched)
        message_error("--only-module matched no code that ran; --by=module lists the modules");
    else
        message_error("--only-opcode matched no instruction that ran%s; --opcodes lists them",
                      filter->modules.globs.count ? " in those modules" : "");
    return false;
}

bool analysis_end_counting(struct analysis *analysis)
{
    bool sound = stream_conclude(analysis->stream);

    dispatcher_conclude(analysis->dispatcher);
    return sound && filters_matched(&analysis->options->filter, &analysis->report);
}

static void drop_failed_plugins(struct report *report)
{
    counter_list sound = {0};

    ARRAY_FOR_EACH(counter, report->counters) {
        if (!registry_has_failed(*counter))
            ARRAY_PUSH(sound, *counter);
    }
    report_keep_counters(report, &sound);
    ARRAY_FINISH(sound);
}

bool analysis_conclude(struct analysis *analysis)
{
    const struct options *options = analysis->options;
    struct report *report = &analysis->report;

    report->complete &= !stream_failed(analysis->stream);

    bool sound = analysis_end_counting(analysis);
    if (failure_has_happened()) {
        report->complete = false;
        sound &= options->mode == MODE_ATTACH;
        drop_failed_plugins(report);
    }

    bool traced = !analysis->recorder || recorder_conclude(analysis->recorder, report, sound);
    traced &= traces_close(&analysis->traces, report->complete);
    traced &= window_traces_conclude(analysis->window_traces, report, sound);
    bool written = sound && (!options_want_report(options) ||
                             destination_write(&analysis->destination, report));
    return written && traced && !stream_failed(analysis->stream);
}

void analysis_finish(struct analysis *analysis)
{
    // What a failure has left half changed is not safe to take apart.
    if (failure_has_happened())
        _exit(EXIT_OWN_FAILURE);
    if (analysis->stream)
        stream_destroy(analysis->stream);
    recorder_destroy(analysis->recorder);
    traces_close(&analysis->traces, true);
    window_traces_destroy(analysis->window_traces);
    ARRAY_FINISH(analysis->listeners);
    destination_finish(&analysis->destination);
    dispatcher_destroy(analysis->dispatcher);
    report_finish(&analysis->report);
}
