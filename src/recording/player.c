#include "recording/player.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>

#include "recording/chunk_file.h"
#include "recording/read_code.h"
#include "recording/read_generated.h"
#include "recording/read_threads.h"
#include "recording/record_decoder.h"
#include "recording/run_facts.h"
#include "symbols/generated/generated_names.h"
#include "util/message.h"

struct player {
    struct report *report;
    const struct sink *sink;
    uint64_t start_time;
    bool has_ended, has_stopped;
    volatile sig_atomic_t is_interrupted;
    struct chunk_file file;
    struct code_reader code;
    struct thread_reader threads;
    struct generated_reader generated;
    struct model model;
    struct expansion expansion;
    char mark_text[MARK_MOST_TEXT + 1];
    // What is left of the last record of path records.
    struct {
        const struct xtrace_thread *thread;
        bool stepped;
        uint64_t count;
    } due;
};

bool is_recording(const char *path)
{
    struct stat status;
    char magic[MAGIC_SIZE];
    FILE *file = !stat(path, &status) && S_ISREG(status.st_mode) ? fopen(path, "re") : NULL;

    if (!file)
        return false;

    bool is_one =
        fread(magic, sizeof magic, 1, file) == 1 && !memcmp(magic, RECORDING_MAGIC, sizeof magic);
    fclose(file);
    return is_one;
}

// False if the file is faulty.
static bool next_record(struct chunk_file *file, uint64_t *kind, struct cursor *record)
{
    struct cursor *records = &file->sections[SECTION_RECORDS];

    while (records->at == records->end) {
        if (!chunk_file_next(file))
            return false;
    }
    *kind = take_number(records);
    *record = take_bytes(records, take_number(records));
    return !record->failed || chunk_file_damaged(file, "a record is longer than its section");
}

static bool read_start(struct player *player)
{
    struct cursor record;
    uint64_t kind;

    if (!next_record(&player->file, &kind, &record))
        return false;
    player->code.has_values = player->code.inventory->paths.has_values =
        player->file.version >= VALUES_VERSION;
    if (cursor_require(&record, kind == RECORD_START))
        player->start_time = take_start(&record, &player->code.inventory->pool, player->report);
    return !record.failed || chunk_file_damaged(&player->file, "the run is not described");
}

static bool stop(struct player *player, bool is_sound)
{
    player->report->complete &= is_sound;
    player->has_stopped = true;
    return false;
}

struct player *player_make(struct inventory *inventory, struct report *report)
{
    struct player *player = xcalloc(1, sizeof *player);

    player->report = report;
    // What the report says if the recording's end is not reached.
    report->engine = "step";
    report->complete = true;
    player->code.inventory = player->code.names.inventory = player->threads.inventory = inventory;
    return player;
}

bool player_begin(struct player *player, const char *path)
{
    return (chunk_file_open(&player->file, path) && read_start(player)) || stop(player, false);
}

struct player *player_create(const char *path, struct inventory *inventory, struct report *report)
{
    struct player *player = player_make(inventory, report);

    if (player_begin(player, path))
        return player;
    player_conclude(player);
    player_destroy(player);
    return NULL;
}

uint64_t player_start_time(const struct player *player)
{
    return player->start_time;
}

void player_interrupt(struct player *player)
{
    player->is_interrupted = true;
}

static bool is_wanted(const struct player *player)
{
    const enum sink_wish *wish = player->sink->wish;

    return !player->is_interrupted && (!wish || *wish == SINK_RUN_ON);
}

static void read_due(struct player *player, struct cursor *record)
{
    player->due.thread = take_thread(&player->threads, record);
    player->due.stepped = take_below(record, 2);
    player->due.count = take_number(record);
    if (!player->due.stepped)
        player->report->engine = "cache";
}

static bool refuse_record(struct chunk_file *file, uint64_t kind)
{
    char why[64];

    snprintf(why, sizeof why, "a record of kind %" PRIu64 " is faulty or past a limit", kind);
    return chunk_file_damaged(file, why);
}

// False if the file is faulty.
static bool play_due(struct player *player)
{
    const struct sink *sink = player->sink;
    struct expansion *expansion = &player->expansion;

    if (!record_decode(&player->model, player->file.sections, &player->due.count, expansion))
        return refuse_record(&player->file, RECORD_PATH_RECORDS);
    sink->records(sink->user, player->due.thread, expansion->words, expansion->count,
                  player->due.stepped);
    return true;
}

static void play_notice(const struct player *player, const struct cursor *record,
                        struct notice notice)
{
    if (!record->failed)
        player->sink->notice(player->sink->user, &notice);
}

// False if we know no such kind.
static bool play_record(struct player *player, uint64_t kind, struct cursor *record)
{
    struct code_reader *code = &player->code;

    switch (kind) {
    case RECORD_START:
        cursor_require(record, false);
        return true;
    case RECORD_END:
        take_end(record, &code->inventory->pool, player->report);
        player->has_ended = true;
        return true;
    case RECORD_PATH_RECORDS:
        read_due(player, record);
        return true;
    case RECORD_PROCESS:
        read_process(&player->threads, record);
        return true;
    case RECORD_THREAD:
        read_thread(&player->threads, record);
        return true;
    case RECORD_NOTICE:
        play_notice(player, record, read_notice(&player->threads, record));
        return true;
    case RECORD_AREA:
        play_notice(player, record, read_area(&player->threads, &code->names, record));
        return true;
    case RECORD_STRING:
        play_notice(player, record, read_string(&player->threads, record));
        return true;
    case RECORD_ENCODING:
        read_encoding(code, record);
        return true;
    case RECORD_INSTRUCTION:
        read_instruction(code, record);
        return true;
    case RECORD_PATH:
        read_path(code, record, &player->model);
        return true;
    case RECORD_GENERATED_NAME:
        read_generated_name(&player->generated, record, &code->inventory->pool);
        return true;
    case RECORD_NAMED:
        read_named(&player->generated, record, code, &player->threads);
        return true;
    case RECORD_MARK:
        play_notice(player, record, read_mark(&player->threads, record, player->mark_text));
        return true;
    case RECORD_HANDLER_RETURN:
        play_notice(player, record,
                    (struct notice){NOTICE_HANDLER_RETURN,
                                    .thread = take_thread(&player->threads, record)});
        return true;
    case RECORD_FRAME:
        play_notice(player, record, read_frame(&player->threads, &code->names, record));
        return true;
    default:
        return read_name_record(&code->names, kind, record, last_instruction(code));
    }
}

// False if the file is faulty.
static bool play_next(struct player *player)
{
    struct chunk_file *file = &player->file;
    struct cursor record;
    uint64_t kind;

    if (!next_record(file, &kind, &record))
        return false;
    if (!play_record(player, kind, &record) && kind < RECORD_FIRST_OPTIONAL) {
        file->fault = xasprintf("%s needs a newer xtrace: at offset %" PRIu64
                                " it has a record of kind %" PRIu64,
                                file->path, file->offset, kind);
        return false;
    }
    return !record.failed || refuse_record(file, kind);
}

bool player_advance(struct player *player, const struct sink *sink)
{
    player->sink = sink;
    if (player->has_stopped)
        return false;
    if (player->has_ended)
        return stop(player, chunk_file_end(&player->file));
    if (!is_wanted(player))
        return stop(player, !player->is_interrupted);
    player->report->threads = player->threads.threads.count;
    player->report->processes = player->threads.processes.count;
    return (player->due.count ? play_due(player) : play_next(player)) || stop(player, false);
}

void player_play(struct player *player, const struct sink *sink)
{
    while (player_advance(player, sink))
        continue;
}

const struct xtrace_insn *player_instruction(const struct player *player, size_t number)
{
    const struct code_reader *code = &player->code;

    return number < code->instructions.count ? code->instructions.items[number] : NULL;
}

static bool lacks_name(const struct player *player, const struct xtrace_insn *insn)
{
    if (!generated_names_concern(insn))
        return false;
    MAP_FOR_EACH(entry, &player->threads.processes) {
        if (generated_names_find(insn, entry->value))
            return false;
    }
    return true;
}

bool player_may_lack_names(const struct player *player)
{
    for (size_t i = 0; !player->has_ended && i < player->code.instructions.count; i++) {
        if (lacks_name(player, player->code.instructions.items[i]))
            return true;
    }
    return false;
}

const char *player_fault(const struct player *player)
{
    return player->file.fault;
}

bool player_conclude(const struct player *player)
{
    if (player->file.fault)
        message_error("%s", player->file.fault);
    return !player->file.fault;
}

void player_destroy(struct player *player)
{
    if (!player)
        return;
    chunk_file_finish(&player->file);
    code_reader_finish(&player->code);
    thread_reader_finish(&player->threads);
    generated_reader_finish(&player->generated);
    model_finish(&player->model);
    free(player);
}

void player_release_inventory(struct inventory *inventory)
{
    generated_names_release(&inventory->modules);
    symbols_release_adopted(&inventory->modules);
    decoder_finish(&inventory->decoder);
    ARRAY_FINISH(inventory->paths);
    pool_finish(&inventory->paths.pool);
    pool_finish(&inventory->pool);
    *inventory = (struct inventory){0};
}
