#include "cli/window_traces.h"

#include "analysis/wants.h"
#include "cli/window_option.h"
#include "util/message.h"

struct own_traces {
    struct window_range range;
    enum { AHEAD, OPEN, CLOSED } phase;
    struct traces traces;      // closed with the window, so that few hold their buffers at once
    struct traces recording;   // stays open, since it ends with how the run did
    struct recorder *recorder; // or NULL
};

struct lifetime_event {
    const struct xtrace_thread *thread;
    struct xtrace_event event;
};

struct window_traces {
    ARRAY(struct own_traces) windows;
    ARRAY(struct own_traces *) open;
    ARRAY(struct lifetime_event) lifetimes; // the starts and ends so far, for the windows ahead
    struct map living;                      // threads, by number
    const char *filter;                     // how the report lists all the windows
    uint64_t start_time;
    struct record_sink record_sink;
};

static bool pass_on(const struct own_traces *own, const struct xtrace_thread *thread,
                    const struct xtrace_event *events, size_t count)
{
    bool good = true;

    ARRAY_FOR_EACH(listener, own->traces.listeners)
        good &= listener->events(listener->user, thread, events, count);
    return good;
}

static bool open_window(struct window_traces *all, struct own_traces *own)
{
    bool good = true;

    own->phase = OPEN;
    ARRAY_PUSH(all->open, own);
    ARRAY_FOR_EACH(earlier, all->lifetimes)
        good = good && pass_on(own, earlier->thread, &earlier->event, 1);
    return good;
}

static bool close_window(struct window_traces *all, struct own_traces *own, bool is_complete)
{
    bool good = true;

    own->phase = CLOSED;
    ARRAY_REMOVE(all->open, own);
    MAP_FOR_EACH(entry, &all->living)
        good = good && pass_on(own, entry->value,
                               &(struct xtrace_event){.kind = XTRACE_EVENT_THREAD_END}, 1);
    return traces_close(&own->traces, is_complete) && good;
}

static bool on_edge(void *user, uint64_t position)
{
    struct window_traces *all = user;
    bool good = true;

    ARRAY_FOR_EACH(own, all->windows) {
        if (own->phase == OPEN && !window_range_holds(own->range, position))
            good &= close_window(all, own, true);
        else if (own->phase == AHEAD && window_range_holds(own->range, position))
            good &= open_window(all, own);
    }
    return good;
}

// The start or the end of a thread comes alone.
static bool on_events(void *user, const struct xtrace_thread *thread,
                      const struct xtrace_event *events, size_t count)
{
    struct window_traces *all = user;
    bool good = true;

    if (events->kind == XTRACE_EVENT_THREAD_START || events->kind == XTRACE_EVENT_THREAD_END)
        ARRAY_PUSH(all->lifetimes, (struct lifetime_event){thread, *events});
    if (events->kind == XTRACE_EVENT_THREAD_START)
        map_put(&all->living, thread->number, (void *)thread);
    else if (events->kind == XTRACE_EVENT_THREAD_END)
        map_remove(&all->living, thread->number);
    ARRAY_FOR_EACH(own, all->open)
        good &= pass_on(*own, thread, events, count);
    return good;
}

static bool on_records(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                       size_t count, bool stepped)
{
    bool good = true;

    ARRAY_FOR_EACH(own, ((struct window_traces *)user)->open) {
        const struct record_sink *sink = recorder_record_sink((*own)->recorder);

        good &= sink->records(sink->user, thread, words, count, stepped);
    }
    return good;
}

static bool on_part(void *user, const struct xtrace_thread *thread, const uint64_t *record,
                    size_t first_instr, size_t end_instr, uint64_t first_round, uint64_t end_round,
                    bool stepped)
{
    bool good = true;

    ARRAY_FOR_EACH(own, ((struct window_traces *)user)->open) {
        const struct record_sink *sink = recorder_record_sink((*own)->recorder);

        good &= sink->part(sink->user, thread, record, first_instr, end_instr, first_round,
                           end_round, stepped);
    }
    return good;
}

static bool on_notice(void *user, const struct notice *notice)
{
    bool good = true;

    ARRAY_FOR_EACH(own, ((struct window_traces *)user)->windows) {
        const struct record_sink *sink = recorder_record_sink(own->recorder);
        struct notice its = *notice;

        its.mark.is_outside_window |= own->phase != OPEN;
        good &= sink->notice(sink->user, &its);
    }
    return good;
}

static bool open_own(struct own_traces *own, uint32_t number,
                     const struct window_traces_options *options)
{
    trace_request_list traces = {0}, recording = {0};

    ARRAY_FOR_EACH(request, *options->requests) {
        trace_request_list *list = request->format == &xtr_format ? &recording : &traces;
        struct trace_request numbered = *request;

        numbered.has_window = true;
        numbered.window = number;
        ARRAY_PUSH(*list, numbered);
    }

    bool good = traces_open(&own->traces, &traces, options->pid, options->append_pid,
                            options->start_time) &&
                traces_open(&own->recording, &recording, options->pid, options->append_pid,
                            options->start_time);
    if (good && own->recording.recording && options->others->recording) {
        message_error("--trace=xtr can be given only once");
        good = false;
    }
    good = good && traces_stand_clear(&own->traces, &own->recording) &&
           traces_stand_clear(&own->traces, options->others) &&
           traces_stand_clear(&own->recording, options->others);
    ARRAY_FINISH(traces);
    ARRAY_FINISH(recording);
    return good;
}

struct window_traces *window_traces_open(const struct window_traces_options *options)
{
    struct window_traces *all = xcalloc(1, sizeof *all);

    all->filter = windows_describe(options->windows);
    all->start_time = options->start_time;
    ARRAY_FOR_EACH(range, *options->windows)
        ARRAY_PUSH(all->windows, (struct own_traces){.range = *range});
    for (size_t i = 0; i < all->windows.count; i++) {
        if (!open_own(&all->windows.items[i], i, options)) {
            window_traces_destroy(all);
            return NULL;
        }
    }
    on_edge(all, 0);
    return all;
}

bool window_traces_replace(const struct window_traces *all, const char *path)
{
    for (size_t i = 0; all && i < all->windows.count; i++) {
        const struct own_traces *own = &all->windows.items[i];

        if (traces_replace(&own->traces, path) || traces_replace(&own->recording, path))
            return true;
    }
    return false;
}

struct listener window_traces_listener(struct window_traces *all)
{
    struct listener joint = {all, .events = on_events, .edge = on_edge};

    ARRAY_FOR_EACH(listener, all->windows.items->traces.listeners)
        joint.wants = wants_join(joint.wants, listener->wants);
    return joint;
}

// Among the filters, each recording lists only its own window.
static void begin_recording(const struct window_traces *all, struct own_traces *own,
                            struct path_table *paths, const struct report *report)
{
    struct report its = *report;
    bool is_replaced = false; // those of a recording that is replayed stay

    its.filters = (string_list){0};
    ARRAY_FOR_EACH(filter, report->filters) {
        bool replaces = !is_replaced && *filter == all->filter;

        ARRAY_PUSH(its.filters,
                   replaces ? windows_describe(&(window_list){&own->range, 1, 1}) : *filter);
        is_replaced |= replaces;
    }
    own->recorder = recorder_create(own->recording.recording, paths, &its, all->start_time);
    ARRAY_FINISH(its.filters);
}

const struct record_sink *window_traces_record(struct window_traces *all, struct path_table *paths,
                                               const struct report *report)
{
    if (!all->windows.items->recording.recording)
        return NULL;
    ARRAY_FOR_EACH(own, all->windows)
        begin_recording(all, own, paths, report);
    all->record_sink = (struct record_sink){all, on_records, on_part, .notice = on_notice};
    return &all->record_sink;
}

// A window that was never reached must not keep the file of an earlier run.
bool window_traces_conclude(struct window_traces *all, const struct report *report, bool sound)
{
    bool good = true;

    for (size_t i = 0; all && i < all->windows.count; i++) {
        struct own_traces *own = &all->windows.items[i];

        if (own->phase == AHEAD)
            good &= open_window(all, own);
        if (own->phase == OPEN)
            good &= close_window(all, own, report->complete);
        good &= !own->recorder || recorder_conclude(own->recorder, report, sound);
        good &= traces_close(&own->recording, report->complete);
    }
    return good;
}

void window_traces_destroy(struct window_traces *all)
{
    if (!all)
        return;
    ARRAY_FOR_EACH(own, all->windows) {
        recorder_destroy(own->recorder);
        traces_close(&own->traces, true);
        traces_close(&own->recording, true);
    }
    ARRAY_FINISH(all->windows);
    ARRAY_FINISH(all->open);
    ARRAY_FINISH(all->lifetimes);
    map_finish(&all->living);
    free(all);
}
