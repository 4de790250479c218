#include "recording/scribe.h"

#include "util/message.h"

enum {
    // A chunk ends once a section has reached this size. Larger ones hardly compress better, and
    // the program has to wait while one is compressed.
    FULL_SECTION = 256 << 10,
    WORDS_AT_ONCE = 8192,
    LONGEST_RECORD = MOST_SECTION_BYTES - 2 * FULL_SECTION,
};

static void begin_chunk(struct scribe *scribe)
{
    put_number(&scribe->chunk.sections[SECTION_RECORDS], scribe->chunk_number++);
}

void scribe_init(struct scribe *scribe, struct outlet *outlet)
{
    uint32_t version = RECORDING_VERSION;

    *scribe = (struct scribe){.outlet = outlet};
    put_bytes(&scribe->packed, RECORDING_MAGIC, MAGIC_SIZE);
    put_bytes(&scribe->packed, &version, sizeof version);
    begin_chunk(scribe);
}

void scribe_finish(struct scribe *scribe)
{
    chunk_finish(&scribe->chunk);
    buffer_finish(&scribe->record);
    buffer_finish(&scribe->packed);
    squeezer_finish(&scribe->squeezer);
}

void scribe_refuse(struct scribe *scribe, const char *excess)
{
    if (!scribe->failed)
        message_error("cannot write %s: a recording has no room for %s", scribe->outlet->name,
                      excess);
    scribe->failed = true;
}

// Makes a record of the fields from `start` on.
static void put_record(struct scribe *scribe, enum record_kind kind, size_t start)
{
    struct buffer *records = &scribe->chunk.sections[SECTION_RECORDS];
    size_t size = scribe->record.size - start;

    if (size > LONGEST_RECORD)
        scribe_refuse(scribe, "a name or a command of over 15 MiB");
    put_number(records, kind);
    put_number(records, size);
    put_bytes(records, scribe->record.bytes + start, size);
    scribe->record.size = start;
}

static void record_pending(struct scribe *scribe)
{
    size_t start = scribe->record.size;

    if (!scribe->pending.count)
        return;
    put_number(&scribe->record, scribe->pending.thread);
    put_number(&scribe->record, scribe->pending.stepped);
    put_number(&scribe->record, scribe->pending.count);
    put_record(scribe, RECORD_PASSAGES, start);
    scribe->pending.count = 0;
}

void scribe_flush(struct scribe *scribe)
{
    struct buffer *packed = &scribe->packed;

    record_pending(scribe);
    chunk_pack(&scribe->chunk, packed);
    scribe->failed = scribe->failed || (!scribe->outlet->begun && !outlet_begin(scribe->outlet)) ||
                     !outlet_write(scribe->outlet, packed->bytes, packed->size);
    packed->size = 0;
    begin_chunk(scribe);
}

static void flush_if_full(struct scribe *scribe)
{
    for (int i = 0; i < SECTION_COUNT; i++) {
        if (scribe->chunk.sections[i].size >= FULL_SECTION)
            scribe_flush(scribe);
    }
}

void scribe_define(struct scribe *scribe, enum record_kind kind)
{
    flush_if_full(scribe);
    put_record(scribe, kind, 0);
}

void scribe_event(struct scribe *scribe, enum record_kind kind)
{
    record_pending(scribe);
    scribe_define(scribe, kind);
}

const uint64_t *scribe_passages(struct scribe *scribe, uint32_t thread, bool stepped,
                                const uint64_t *words, const uint64_t *end)
{
    size_t taken;

    if (scribe->pending.thread != thread || scribe->pending.stepped != stepped) {
        record_pending(scribe);
        scribe->pending = (struct pending){thread, stepped, 0};
    }
    do {
        flush_if_full(scribe);
        taken = squeeze(&scribe->squeezer, &scribe->chunk, &words,
                        end - words > WORDS_AT_ONCE ? words + WORDS_AT_ONCE : end);
        scribe->pending.count += taken;
    } while (taken && words < end);
    return words;
}
