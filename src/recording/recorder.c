#include "recording/recorder.h"

#include "recording/run_facts.h"
#include "recording/slice.h"
#include "recording/value_records.h"
#include "recording/write_code.h"
#include "recording/write_generated.h"
#include "recording/write_threads.h"

struct recorder {
    struct record_sink record_sink;
    struct chunk_writer chunk_writer;
    struct code_writer code;
    struct thread_writer threads;
    struct generated_writer generated;
    struct slicer slicer;
    struct strings strings;
    bool has_new_strings; // they wait to see whether their instruction passes the filters
};

// The path record that strings belong to is the first to come after them.
static void write_strings(struct recorder *recorder, const struct xtrace_thread *thread,
                          const uint64_t *record)
{
    const struct path *path = recorder->slicer.paths->items[*record];
    const struct strings *strings = &recorder->strings;

    for (unsigned left = path_instr_strings(path, &path->instrs[path->instr_count - 1]); left;
         left &= left - 1) {
        unsigned operand = __builtin_ctz(left);
        size_t size = strings->bytes[operand].count;

        for (size_t at = 0; at < size; at += STRING_PART_BYTES) {
            put_number(&recorder->chunk_writer.record, thread->number);
            put_string_part(
                &recorder->chunk_writer.record,
                &(struct string_part){operand, !at, strings->addresses[operand] + at,
                                      size - at < STRING_PART_BYTES ? size - at : STRING_PART_BYTES,
                                      strings->bytes[operand].items + at});
            chunk_writer_event(&recorder->chunk_writer, RECORD_STRING);
        }
        recorder->has_new_strings = false;
    }
}

static bool on_records(void *user, const struct xtrace_thread *thread, const uint64_t *words,
                       size_t count, bool stepped)
{
    struct recorder *recorder = user;
    struct chunk_writer *chunk_writer = &recorder->chunk_writer;
    const uint64_t *end = words + count;

    write_thread(&recorder->threads, chunk_writer, thread);
    if (recorder->has_new_strings && count)
        write_strings(recorder, thread, words);
    while ((words = chunk_writer_records(chunk_writer, thread->number, stepped, words, end)) <
           end) {
        const struct path *path = recorder->slicer.paths->items[*words];

        write_path(&recorder->code, chunk_writer, path);
        write_generated_names(&recorder->generated, path, thread->process);
    }
    return !chunk_writer->failed;
}

static bool on_part(void *user, const struct xtrace_thread *thread, const uint64_t *record,
                    size_t first_instr, size_t end_instr, uint64_t first_round, uint64_t end_round,
                    bool stepped)
{
    struct slicer *slicer = &((struct recorder *)user)->slicer;
    const struct path *path =
        slice(slicer, record, (struct portion){first_instr, end_instr, first_round, end_round});

    return on_records(user, thread, slicer->record, path->words, stepped);
}

static bool on_notice(void *user, const struct notice *notice)
{
    struct recorder *recorder = user;

    if (notice->kind == NOTICE_STRING) {
        strings_add(&recorder->strings, &notice->string);
        recorder->has_new_strings = true;
        return true;
    }
    write_notice(&recorder->threads, &recorder->chunk_writer, &recorder->code.names, notice);
    // The program runs: from now on the file is a recording of it, however xtrace ends.
    if (!recorder->chunk_writer.queue.added)
        chunk_writer_flush(&recorder->chunk_writer);
    return !recorder->chunk_writer.failed;
}

struct recorder *recorder_create(struct output_stream *output_stream, struct path_table *paths,
                                 const struct report *report, uint64_t start_time)
{
    struct recorder *recorder = xcalloc(1, sizeof *recorder);

    recorder->record_sink =
        (struct record_sink){recorder, on_records, on_part, on_notice,
                             &recorder->chunk_writer.record_encoder.instructions};
    recorder->slicer.paths = paths;
    recorder->generated = (struct generated_writer){&recorder->chunk_writer, &recorder->code,
                                                    .threads = &recorder->threads};
    chunk_writer_init(&recorder->chunk_writer, output_stream,
                      paths->has_values ? VALUES_VERSION : PLAIN_VERSION);
    recorder->code.has_values = paths->has_values;
    put_start(&recorder->chunk_writer.record, report, start_time);
    chunk_writer_event(&recorder->chunk_writer, RECORD_START);
    return recorder;
}

const struct record_sink *recorder_record_sink(struct recorder *recorder)
{
    return &recorder->record_sink;
}

bool recorder_conclude(struct recorder *recorder, const struct report *report, bool sound)
{
    struct chunk_writer *chunk_writer = &recorder->chunk_writer;
    struct report ended = *report;

    ended.complete &= sound;
    write_last_paths(&recorder->threads, chunk_writer);
    write_late_names(&recorder->generated);
    put_end(&chunk_writer->record, &ended);
    chunk_writer_event(chunk_writer, RECORD_END);
    chunk_writer_flush(chunk_writer);
    return !chunk_writer->failed;
}

void recorder_destroy(struct recorder *recorder)
{
    if (!recorder)
        return;
    chunk_writer_finish(&recorder->chunk_writer);
    code_writer_finish(&recorder->code);
    thread_writer_finish(&recorder->threads);
    generated_writer_finish(&recorder->generated);
    slicer_finish(&recorder->slicer);
    strings_finish(&recorder->strings);
    free(recorder);
}
