#include "traces/trace.h"

#include <string.h>
#include <unistd.h>

#include "output/file_name.h"
#include "util/file.h"
#include "util/map.h"
#include "util/message.h"

// Where the events of threads after the first go.
enum sharing {
    SAME_FILE,
    NAMED_FILES,    // the pattern has %t
    NUMBERED_FILES, // the first file's name, with a number put in
    NOWHERE,        // they need files of their own, and the first has no name to make others from
};

struct trace {
    struct trace_request request;
    pid_t pid;
    bool append_pid;
    enum sharing sharing;
    enum compression compression;
    struct trace_resources resources;
    struct trace_common common;
    struct output_stream output_stream; // of the first file, until that has a writer
    struct trace_writer *first;         // NULL until the first event
    struct map later;                   // the writers of later threads that live, by number
    bool failed, warned;
};

// NULL, having said why, if the pattern is wrong.
static char *expand(const struct trace *trace, uint32_t thread)
{
    return file_name_expand(trace->request.file,
                            &(struct file_name_values){.pid = trace->pid,
                                                       .thread = thread,
                                                       .has_window = trace->request.has_window,
                                                       .window = trace->request.window});
}

// Frees `name`.
static bool open_named(const struct trace *trace, char *name, struct output_stream *output_stream)
{
    char *path = trace->append_pid ? xasprintf("%s.%d", name, trace->pid) : xstrdup(name);
    bool opened = output_stream_open(output_stream, path);

    free(path);
    free(name);
    return opened;
}

// Frees `name`. Thread 2 of champsim.trace.xz is champsim.2.trace.xz.
static char *put_number(char *name, uint32_t thread)
{
    const char *base = basename(name);
    const char *extensions = strchrnul(base + strspn(base, "."), '.');
    char *numbered = xasprintf("%.*s.%u%s", (int)(extensions - name), name, thread, extensions);

    free(name);
    return numbered;
}

static struct trace_writer *writer_create(struct trace *trace,
                                          const struct output_stream *output_stream, bool first)
{
    const struct trace_format *format = trace->request.format;
    struct trace_writer *writer = xcalloc(1, sizeof *writer);

    trace_file_init(&writer->file, &trace->resources, output_stream, trace->compression, !first);
    writer->common = &trace->common;
    writer->state = format->state_size ? xcalloc(1, format->state_size) : NULL;
    writer->first = first;
    if (format->begin)
        format->begin(writer);
    return writer;
}

static void writer_destroy(struct trace *trace, struct trace_writer *writer)
{
    if (trace->request.format->end)
        trace->request.format->end(writer);
    trace->failed |= !trace_file_finish(&writer->file);
    free(writer->state);
    free(writer);
}

static struct trace_writer *add_writer(struct trace *trace, uint32_t thread)
{
    char *name = must_have(expand(trace, thread));
    struct output_stream output_stream;

    if (trace->sharing == NUMBERED_FILES)
        name = put_number(name, thread);
    if (!open_named(trace, name, &output_stream)) {
        trace->failed = true;
        return NULL;
    }

    struct trace_writer *writer = writer_create(trace, &output_stream, false);
    map_put(&trace->later, thread, writer);
    return writer;
}

// NULL if the thread's events cannot be written.
static struct trace_writer *writer_of(struct trace *trace, uint32_t thread)
{
    if (!trace->first)
        trace->first = writer_create(trace, &trace->output_stream, true);
    if (!thread || trace->sharing == SAME_FILE)
        return trace->first;
    if (trace->sharing != NOWHERE) {
        struct trace_writer *writer = map_get(&trace->later, thread);

        return writer ? writer : add_writer(trace, thread);
    }
    if (!trace->warned)
        message_warning("the %s trace on %s holds only the first thread; name a file to get one "
                        "for each",
                        trace->request.format->name, trace->first->file.output_stream.name);
    trace->warned = true;
    return NULL;
}

static bool take_events(void *user, const struct xtrace_thread *thread,
                        const struct xtrace_event *events, size_t count)
{
    struct trace *trace = user;
    bool takes_none = trace->failed || trace->request.format == &xtr_format;
    struct trace_writer *writer = takes_none ? NULL : writer_of(trace, thread->number);

    if (!writer)
        return !trace->failed;
    writer->thread = thread;
    trace->request.format->events(writer, events, count);
    if (writer->file.prompt)
        trace_file_flush(&writer->file);
    trace->failed = writer->file.failed;
    if (!writer->first && count && events[count - 1].kind == XTRACE_EVENT_THREAD_END) {
        map_remove(&trace->later, thread->number);
        writer_destroy(trace, writer);
    }
    return !trace->failed;
}

static bool take_records(void *user, const struct listened_records *records, uint64_t *instructions)
{
    struct trace *trace = user;
    struct trace_writer *writer = trace->failed ? NULL : writer_of(trace, records->thread->number);

    if (!writer)
        return !trace->failed;
    writer->thread = records->thread;
    trace->request.format->records(writer, records->routes, records->words,
                                   records->words + records->count);
    *instructions = trace->common.instructions;
    if (writer->file.prompt)
        trace_file_flush(&writer->file);
    trace->failed = writer->file.failed;
    return !trace->failed;
}

// Such as the /dev/fd/63 of a shell's process substitution.
static bool names_descriptor(const char *path)
{
    static const char *const prefixes[] = {"/dev/fd/", "/dev/std", "/proc/"};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (strncmp(path, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    }
    return false;
}

static enum sharing sharing_without_pattern(const struct trace *trace)
{
    const struct output_stream *output_stream = &trace->output_stream;

    if (!trace->request.format->per_thread || output_stream->kind == OUTPUT_STREAM_DEVICE)
        return SAME_FILE;
    if (output_stream->kind == OUTPUT_STREAM_STANDARD || names_descriptor(output_stream->name))
        return NOWHERE;
    return NUMBERED_FILES;
}

static bool suits_readers(const struct trace_format *format, const char *name)
{
    const char *ending = strrchr(name, '.');

    if (format == &xtr_format && compression_of(name) != COMPRESSION_NONE) {
        message_error("a recording is compressed already, and cannot be a %s file", ending);
        return false;
    }
    for (size_t i = 0; i < COUNT_OF(format->refused_endings) && format->refused_endings[i]; i++) {
        if (ending && strcmp(ending, format->refused_endings[i]) == 0) {
            message_error("a %s trace cannot be a %s file; use .xz, .gz or no compression",
                          format->name, ending);
            return false;
        }
    }
    return true;
}

static bool open_first(struct trace *trace)
{
    const char *pattern = trace->request.file;

    if (!pattern || strcmp(pattern, "-") == 0) {
        output_stream_open_standard(&trace->output_stream, pattern ? STDOUT_FILENO : STDERR_FILENO);
        trace->sharing = sharing_without_pattern(trace);
        return true;
    }

    char *name = expand(trace, 0);
    if (!name || !suits_readers(trace->request.format, name)) {
        free(name);
        return false;
    }

    char *second_name = must_have(expand(trace, 1));
    bool by_thread = strcmp(name, second_name) != 0;
    free(second_name);
    trace->compression = compression_of(name);
    if (!open_named(trace, name, &trace->output_stream))
        return false;
    trace->sharing = by_thread ? NAMED_FILES : sharing_without_pattern(trace);
    return true;
}

bool traces_replace(const struct traces *traces, const char *path)
{
    ARRAY_FOR_EACH(listener, traces->listeners) {
        const struct output_stream *output_stream =
            &((const struct trace *)listener->user)->output_stream;

        if (output_stream->kind == OUTPUT_STREAM_FILE && is_same_file(output_stream->name, path))
            return true;
    }
    return false;
}

bool traces_stand_clear(const struct traces *traces, const struct traces *others)
{
    ARRAY_FOR_EACH(listener, traces->listeners) {
        const struct output_stream *output_stream =
            &((const struct trace *)listener->user)->output_stream;

        if (output_stream->kind == OUTPUT_STREAM_FILE &&
            traces_replace(others, output_stream->name)) {
            message_error("two traces cannot both be written to %s", output_stream->name);
            return false;
        }
    }
    return true;
}

bool traces_open(struct traces *traces, const trace_request_list *requests, pid_t pid,
                 bool append_pid, uint64_t start_time)
{
    const uint32_t lifetimes =
        XTRACE_WANTS(XTRACE_EVENT_THREAD_START) | XTRACE_WANTS(XTRACE_EVENT_THREAD_END);

    ARRAY_FOR_EACH(request, *requests) {
        struct trace *trace = xcalloc(1, sizeof *trace);

        *trace = (struct trace){.request = *request,
                                .pid = pid,
                                .append_pid = append_pid,
                                .common.setting = request->setting,
                                .common.start_time = start_time};
        if (!open_first(trace)) {
            free(trace);
            return false;
        }

        bool is_taken = trace->output_stream.kind == OUTPUT_STREAM_FILE &&
                        traces_replace(traces, trace->output_stream.name);
        ARRAY_PUSH(traces->listeners,
                   (struct listener){trace, trace_request_wants(request) | lifetimes,
                                     .events = take_events,
                                     .records = request->format->records ? take_records : NULL});
        if (is_taken) {
            message_error("two traces cannot both be written to %s", trace->output_stream.name);
            return false;
        }
        if (request->format == &xtr_format && traces->recording) {
            message_error("--trace=xtr can be given only once");
            return false;
        }
        if (request->format == &xtr_format)
            traces->recording = &trace->output_stream;
    }
    return true;
}

static bool trace_destroy(struct trace *trace)
{
    MAP_FOR_EACH(entry, &trace->later)
        writer_destroy(trace, entry->value);
    if (trace->first)
        writer_destroy(trace, trace->first);
    else
        trace->failed |= !output_stream_close(&trace->output_stream);

    bool whole = !trace->failed;
    map_finish(&trace->later);
    memo_finish(&trace->common.memo);
    route_counts_finish(&trace->common.route_counts);
    compression_tables_finish(&trace->resources.tables);
    free(trace);
    return whole;
}

bool traces_close(struct traces *traces, bool run_is_complete)
{
    bool whole = true;

    ARRAY_FOR_EACH(listener, traces->listeners) {
        struct trace *trace = listener->user;

        if (!run_is_complete && !trace->failed)
            message_warning("the %s trace is incomplete", trace->request.format->name);
        whole &= trace_destroy(trace);
    }
    ARRAY_FINISH(traces->listeners);
    traces->recording = NULL;
    return whole;
}
