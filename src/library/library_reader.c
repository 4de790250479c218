// <xtrace/reader.h>: a player, and a sink that keeps what it is given until the caller asks.
// Whatever may allocate runs under failure_try, so that a lack of memory is an ordinary error.
#include <xtrace/reader.h>

#include <string.h>

#include "decode/decode.h"
#include "library/event_source.h"
#include "library/field_arrays.h"
#include "recording/player.h"
#include "symbols/facts.h"
#include "symbols/generated/generated_names.h"
#include "util/failure.h"

#define READABLE                                                                \
    (XTRACE_READ_INSTRUCTIONS | XTRACE_READ_ACCESSES | XTRACE_READ_PREFETCHES | \
     XTRACE_READ_THREADS | XTRACE_READ_BRANCHES | XTRACE_READ_SIGNALS | XTRACE_READ_VALUES)

static const char out_of_memory[] = "out of memory";

struct xtrace_reader {
    const char *path;
    const char *error; // nothing more is read once it is set
    struct inventory inventory;
    struct report report; // only what the player says of the run
    struct xtrace_run run;
    struct player *player;
    struct sink sink;
    struct event_source source;
    struct map threads, processes; // by number

    const struct xtrace_thread *thread;
    size_t taken, count; // of `casts`: how many the caller has had, and how many there are
    struct cast casts[SOURCE_ROOM];

    struct xtrace_batch batch;
    struct xtrace_event events[SOURCE_ROOM];

    const struct xtrace_insn *described;
    struct xtrace_description description;
    char disassembly[DECODE_TEXT_SIZE];
};

static void turn_to(struct xtrace_reader *reader, const struct xtrace_thread *thread)
{
    if (thread == reader->thread)
        return;
    map_put(&reader->threads, thread->number, (void *)thread);
    map_put(&reader->processes, thread->process->number, (void *)thread->process);
    reader->thread = thread;
}

static void on_records(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                       size_t count, bool stepped)
{
    struct xtrace_reader *reader = user;

    (void)stepped;
    turn_to(reader, thread);
    event_source_feed(&reader->source, words, count);
}

// NULL if the notice makes no event.
static const struct mould *mould_of(const struct notice *notice)
{
    static const struct mould moulds[] = {
        [NOTICE_THREAD_START] = {.event.kind = XTRACE_EVENT_THREAD_START, .number = UINT32_MAX},
        [NOTICE_THREAD_END] = {.event.kind = XTRACE_EVENT_THREAD_END, .number = UINT32_MAX},
        [NOTICE_HANDLER] = {.event.kind = XTRACE_EVENT_SIGNAL_ENTER, .number = UINT32_MAX},
        [NOTICE_HANDLER_RETURN] = {.event.kind = XTRACE_EVENT_SIGNAL_RETURN, .number = UINT32_MAX},
    };

    return notice->kind < COUNT_OF(moulds) && moulds[notice->kind].number ? &moulds[notice->kind]
                                                                          : NULL;
}

static void on_notice(void *user, const struct notice *notice)
{
    struct xtrace_reader *reader = user;
    const struct mould *mould = mould_of(notice);

    turn_to(reader, notice->thread);
    if (mould && reader->source.wants & XTRACE_WANTS(mould->event.kind))
        reader->casts[reader->count++] = (struct cast){mould, .address = notice->signal};
    if (notice->kind == NOTICE_STRING && reader->source.wants & XTRACE_WANTS(XTRACE_EVENT_DATA))
        strings_add(&reader->source.strings, &notice->string);
}

static const char *const *ended_by_null(string_list *list)
{
    ARRAY_PUSH(*list, NULL);
    return list->items;
}

static void begin(void *user)
{
    struct xtrace_reader *reader = user;
    size_t size = strlen(reader->path) + 1;

    reader->path = memcpy(pool_take(&reader->inventory.pool, size), reader->path, size);
    generated_names_enable(&reader->inventory.modules);
    reader->player = player_make(&reader->inventory, &reader->report);
    if (!player_begin(reader->player, reader->path)) {
        reader->error = player_fault(reader->player);
        return;
    }
    reader->run.command = ended_by_null(&reader->report.command);
    reader->run.filters = ended_by_null(&reader->report.filters);
    reader->run.start_time = player_start_time(reader->player);
    if (reader->source.wants & XTRACE_READ_VALUES && !reader->inventory.paths.has_values)
        reader->error = "the recording has no values; --trace=xtr,values=1 makes one that has";
}

static bool attempt(struct xtrace_reader *reader, void (*work)(void *user))
{
    if (failure_try("libxtrace", work, reader))
        return true;
    reader->error = out_of_memory;
    return false;
}

struct xtrace_reader *xtrace_reader_open(const char *path, uint32_t wants)
{
    static const char *const no_words[] = {NULL};
    struct xtrace_reader *reader = calloc(1, sizeof *reader);

    if (!reader)
        return NULL;
    reader->path = path;
    reader->run = (struct xtrace_run){no_words, no_words, .exit_code = -1};
    reader->sink = (struct sink){
        .user = reader, .detail = DETAIL_ADDRESSES, .records = on_records, .notice = on_notice};
    reader->source = (struct event_source){.paths = &reader->inventory.paths, .wants = wants};
    if (wants & ~READABLE)
        reader->error = "xtrace_reader_open was asked for more than the XTRACE_READ_ macros name";
    else
        attempt(reader, begin);
    return reader;
}

void xtrace_reader_close(struct xtrace_reader *reader)
{
    if (!reader)
        return;
    event_source_finish(&reader->source);
    player_destroy(reader->player);
    ARRAY_FINISH(reader->report.command);
    ARRAY_FINISH(reader->report.filters);
    ARRAY_FINISH(reader->report.cpu_features);
    conditions_finish(&reader->report.conditions);
    map_finish(&reader->threads);
    map_finish(&reader->processes);
    player_release_inventory(&reader->inventory);
    free(reader);
}

const char *xtrace_reader_error(const struct xtrace_reader *reader)
{
    return reader ? reader->error : out_of_memory;
}

static void conclude(struct xtrace_reader *reader)
{
    struct program_exit exit = reader->report.exit;

    reader->error = player_fault(reader->player);
    reader->run.exit_code = exit.how == EXITED ? exit.number : -1;
    reader->run.exit_signal = exit.how == KILLED ? exit.number : 0;
    reader->run.complete = reader->report.complete;
    reader->run.lacks_masks = reader->inventory.lacks_masks;
}

static void refill(void *user)
{
    struct xtrace_reader *reader = user;

    reader->taken = reader->count = 0;
    while (!reader->count) {
        reader->count = event_source_take(&reader->source, reader->casts);
        if (!reader->count && !player_advance(reader->player, &reader->sink)) {
            conclude(reader);
            return;
        }
    }
}

// How many events are at hand; 0 only if there are no more.
static size_t available(struct xtrace_reader *reader)
{
    if (!reader)
        return 0;
    if (reader->taken == reader->count && !reader->error)
        attempt(reader, refill);
    return reader->count - reader->taken;
}

const struct xtrace_batch *xtrace_reader_next(struct xtrace_reader *reader)
{
    size_t count = available(reader);

    if (!count)
        return NULL;
    for (size_t i = 0; i < count; i++) {
        const struct cast *cast = &reader->casts[reader->taken + i];

        reader->events[i] = cast->mould->event;
        reader->events[i].address = cast->address;
        if (mould_is_value(cast->mould))
            reader->events[i].bytes = cast_bytes(cast);
    }
    reader->taken += count;
    reader->batch = (struct xtrace_batch){reader->thread, reader->events, count};
    return &reader->batch;
}

size_t xtrace_reader_fill(struct xtrace_reader *reader, void *const *arrays, size_t array_count,
                          size_t room)
{
    void *known[FIELD_COUNT] = {0};
    size_t filled = 0;

    for (size_t i = 0; i < array_count && i < FIELD_COUNT; i++)
        known[i] = arrays[i];
    for (size_t count; filled < room && (count = available(reader)); filled += count) {
        if (count > room - filled)
            count = room - filled;
        field_arrays_fill(known, filled, reader->thread->number, reader->casts + reader->taken,
                          count);
        reader->taken += count;
    }
    return filled;
}

const struct xtrace_run *xtrace_reader_run(const struct xtrace_reader *reader)
{
    return &reader->run;
}

const struct xtrace_insn *xtrace_reader_insn(const struct xtrace_reader *reader, uint32_t number)
{
    return reader->player ? player_instruction(reader->player, number) : NULL;
}

const struct xtrace_thread *xtrace_reader_thread(const struct xtrace_reader *reader,
                                                 uint32_t number)
{
    return map_get(&reader->threads, number);
}

// Processes that have generated the same bytes at the same address share the instruction, and any
// of their names for it will do.
static const char *function_of(const struct xtrace_reader *reader, const struct xtrace_insn *insn)
{
    if (generated_names_concern(insn)) {
        MAP_FOR_EACH(entry, &reader->processes) {
            const char *name = generated_names_find(insn, entry->value);

            if (name)
                return name;
        }
    }
    return symbols_function_name(symbols_function(insn->module, insn->offset));
}

static void describe(void *user)
{
    struct xtrace_reader *reader = user;
    const struct xtrace_insn *insn = reader->described;
    struct source_line where = symbols_line_quietly(insn->module, insn->offset);

    reader->description =
        (struct xtrace_description){function_of(reader, insn), where.file, where.line,
                                    decode_text(insn->op, insn->address, reader->disassembly)};
}

const struct xtrace_description *xtrace_reader_describe(struct xtrace_reader *reader,
                                                        const struct xtrace_insn *insn)
{
    reader->described = insn;
    return attempt(reader, describe) ? &reader->description : NULL;
}
