#include "recording/chunk_writer.h"

#include "util/message.h"

enum {
    // A chunk ends once a section has reached this size. Larger ones hardly compress better.
    FULL_SECTION = 256 << 10,

    LONGEST_RECORD = MOST_SECTION_BYTES - 2 * FULL_SECTION,
};

static void begin_chunk(struct chunk_writer *chunk_writer)
{
    put_number(&chunk_writer->sections[SECTION_RECORDS], chunk_writer->chunk_number++);
}

void chunk_writer_init(struct chunk_writer *chunk_writer, struct output_stream *output_stream,
                       uint32_t version)
{
    *chunk_writer = (struct chunk_writer){.output_stream = output_stream};
    chunk_queue_init(&chunk_writer->queue, output_stream, version);
    begin_chunk(chunk_writer);
}

void chunk_writer_finish(struct chunk_writer *chunk_writer)
{
    chunk_queue_finish(&chunk_writer->queue);
    for (int i = 0; i < SECTION_COUNT; i++)
        buffer_finish(&chunk_writer->sections[i]);
    buffer_finish(&chunk_writer->record);

    record_encoder_finish(&chunk_writer->record_encoder);
}

void chunk_writer_refuse(struct chunk_writer *chunk_writer, const char *excess)
{
    if (!chunk_writer->failed)
        message_error("cannot write %s: a recording has no room for %s",
                      chunk_writer->output_stream->name, excess);
    chunk_writer->failed = true;
}

// Makes a record of the fields from `start` on.
static void put_record(struct chunk_writer *chunk_writer, enum record_kind kind, size_t start)
{
    struct buffer *records = &chunk_writer->sections[SECTION_RECORDS];
    size_t size = chunk_writer->record.size - start;

    if (size > LONGEST_RECORD)
        chunk_writer_refuse(chunk_writer, "a name or a command of over 15 MiB");
    put_number(records, kind);
    put_number(records, size);
    put_bytes(records, chunk_writer->record.bytes + start, size);
    chunk_writer->record.size = start;
}

static void record_pending(struct chunk_writer *chunk_writer)
{
    size_t start = chunk_writer->record.size;

    if (!chunk_writer->pending.count)
        return;
    put_number(&chunk_writer->record, chunk_writer->pending.thread);
    put_number(&chunk_writer->record, chunk_writer->pending.stepped);
    put_number(&chunk_writer->record, chunk_writer->pending.count);
    put_record(chunk_writer, RECORD_PATH_RECORDS, start);
    chunk_writer->pending.count = 0;
}

static void end_chunk(struct chunk_writer *chunk_writer)
{
    record_pending(chunk_writer);
    chunk_writer->failed =
        chunk_writer->failed || !chunk_queue_add(&chunk_writer->queue, chunk_writer->sections);
    for (int i = 0; i < SECTION_COUNT; i++)
        chunk_writer->sections[i].size = 0;
    begin_chunk(chunk_writer);
}

void chunk_writer_flush(struct chunk_writer *chunk_writer)
{
    end_chunk(chunk_writer);
    chunk_writer->failed |= !chunk_queue_drain(&chunk_writer->queue);
}

static void flush_if_full(struct chunk_writer *chunk_writer)
{
    for (int i = 0; i < SECTION_COUNT; i++) {
        if (chunk_writer->sections[i].size >= FULL_SECTION)
            end_chunk(chunk_writer);
    }
}

void chunk_writer_define(struct chunk_writer *chunk_writer, enum record_kind kind)
{
    flush_if_full(chunk_writer);
    put_record(chunk_writer, kind, 0);
}

void chunk_writer_event(struct chunk_writer *chunk_writer, enum record_kind kind)
{
    record_pending(chunk_writer);
    chunk_writer_define(chunk_writer, kind);
}

const uint64_t *chunk_writer_records(struct chunk_writer *chunk_writer, uint32_t thread,
                                     bool stepped, const uint64_t *words, const uint64_t *end)
{
    size_t taken;

    if (chunk_writer->pending.thread != thread || chunk_writer->pending.stepped != stepped) {
        record_pending(chunk_writer);
        chunk_writer->pending = (struct pending){thread, stepped, 0};
    }
    do {
        flush_if_full(chunk_writer);
        taken = record_encode(&chunk_writer->record_encoder, chunk_writer->sections, &words, end);
        chunk_writer->pending.count += taken;
    } while (taken && words < end);
    return words;
}
