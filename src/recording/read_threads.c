#include "recording/read_threads.h"

#include "recording/definitions.h"
#include "recording/value_records.h"
#include "util/pool.h"

// Numbers may serve as indices, so they cannot be far above the count.
static uint32_t take_dense_number(struct cursor *record, const struct map *defined)
{
    uint64_t number = take_below(record, defined->count + MOST_THREADS_AHEAD);

    cursor_require(record, number < MOST_DEFINITIONS);
    return number;
}

static void *find(struct cursor *record, const struct map *defined, uint64_t number)
{
    void *found = map_get(defined, number);

    cursor_require(record, found);
    return found;
}

// A record may end before them.
static const char *const *take_arguments(struct cursor *record, struct pool *pool)
{
    size_t count = record->at < record->end ? take_below(record, record->end - record->at) : 0;
    const char **arguments = count ? pool_take(pool, (count + 1) * sizeof *arguments) : NULL;

    for (size_t i = 0; i < count && !record->failed; i++)
        arguments[i] = take_text(record, pool);
    return arguments;
}

void read_process(struct thread_reader *reader, struct cursor *record)
{
    uint32_t number = take_dense_number(record, &reader->processes);
    int32_t pid = take_below(record, INT32_MAX);
    const char *path = take_text(record, &reader->inventory->pool);
    const char *const *arguments = take_arguments(record, &reader->inventory->pool);
    struct xtrace_process *process = map_get(&reader->processes, number);

    if (record->failed)
        return;
    if (!process) {
        process = pool_take(&reader->inventory->pool, sizeof *process);
        map_put(&reader->processes, number, process);
    }
    *process = (struct xtrace_process){number, pid, path, arguments};
}

void read_thread(struct thread_reader *reader, struct cursor *record)
{
    struct xtrace_thread *thread =
        inventory_add_thread(reader->inventory, (struct xtrace_thread){0});

    thread->number = take_dense_number(record, &reader->threads);
    thread->tid = take_below(record, INT32_MAX);
    thread->process = find(record, &reader->processes, take_number(record));
    if (cursor_require(record, !map_get(&reader->threads, thread->number)))
        map_put(&reader->threads, thread->number, thread);
}

const struct xtrace_thread *take_thread(const struct thread_reader *reader, struct cursor *record)
{
    return find(record, &reader->threads, take_number(record));
}

struct notice read_notice(const struct thread_reader *reader, struct cursor *record)
{
    struct notice notice = {.thread = take_thread(reader, record)};

    notice.kind = take_below(record, NOTICE_HANDLER + 1);
    notice.stack = take_number(record);

    uint64_t parent = take_number(record);
    if (parent)
        notice.parent = find(record, &reader->threads, parent - 1);
    notice.shares_memory = take_below(record, parent ? 2 : 1);
    if (notice.kind == NOTICE_HANDLER && record->at < record->end)
        notice.signal = take_below(record, MOST_SIGNALS + 1);
    return notice;
}

struct notice read_string(const struct thread_reader *reader, struct cursor *record)
{
    struct notice notice = {NOTICE_STRING, .thread = take_thread(reader, record)};

    notice.string = take_string_part(record);
    return notice;
}

struct notice read_frame(const struct thread_reader *reader, const struct name_reader *names,
                         struct cursor *record)
{
    struct notice notice = {NOTICE_FRAME, .thread = take_thread(reader, record)};

    notice.stack = take_number(record);
    notice.address = take_number(record);

    uint64_t number = take_number(record), offset = take_number(record);
    const struct inline_scope *scope = number ? DEFINED(record, names->scopes, number - 1) : NULL;
    if (scope)
        symbols_adopt_inlined(scope, offset);
    return notice;
}

struct notice read_mark(const struct thread_reader *reader, struct cursor *record,
                        char text[MARK_MOST_TEXT + 1])
{
    struct notice notice = {NOTICE_MARK, .thread = take_thread(reader, record), .mark.text = text};

    notice.mark.kind = take_below(record, MARK_KIND_COUNT);
    notice.mark.is_outside_window = take_below(record, 2);

    struct cursor name = take_bytes(record, take_below(record, MARK_MOST_TEXT + 1));
    while (name.at < name.end)
        *text++ = (char)*name.at++;
    *text = '\0';
    return notice;
}

struct notice read_area(const struct thread_reader *reader, const struct name_reader *names,
                        struct cursor *record)
{
    struct notice notice = {NOTICE_AREA, .thread = take_thread(reader, record)};
    struct area *area = &notice.area;

    area->start = take_number(record);
    area->end = area->start + take_number(record);
    cursor_require(record, area->start <= area->end);
    area->kind = take_below(record, AREA_KINDS);

    uint64_t module = take_number(record);
    if (module)
        area->module = DEFINED(record, names->modules, module - 1);
    area->bias = take_number(record);
    return notice;
}

void thread_reader_finish(struct thread_reader *reader)
{
    map_finish(&reader->processes);
    map_finish(&reader->threads);
}
