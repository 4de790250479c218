// Writes records and path records to a recording's file, a chunk at a time.
#pragma once

#include "output/output_stream.h"
#include "recording/chunk_queue.h"
#include "recording/record_encoder.h"

struct chunk_writer {
    struct output_stream *output_stream;
    bool failed; // it has said why, and writes no more
    struct buffer sections[SECTION_COUNT];
    uint64_t chunk_number;
    struct buffer record; // the fields of the next record
    struct chunk_queue queue;
    struct record_encoder record_encoder;
    // The path records that no record stands for yet.
    struct pending {
        uint32_t thread;
        bool stepped;
        uint64_t count;
    } pending;
};

// The output stream stays the caller's, and is left alone until the first chunk is written.
void chunk_writer_init(struct chunk_writer *chunk_writer, struct output_stream *output_stream,
                       uint32_t version);
void chunk_writer_finish(struct chunk_writer *chunk_writer);

// Makes a record of the fields in chunk_writer->record. A definition may come before path records
// that were given earlier; an event comes after them.
void chunk_writer_define(struct chunk_writer *chunk_writer, enum record_kind kind);
void chunk_writer_event(struct chunk_writer *chunk_writer, enum record_kind kind);

// Takes path records up to `end`, or up to the first whose path the record encoder lacks, and
// returns where it stopped.
const uint64_t *chunk_writer_records(struct chunk_writer *chunk_writer, uint32_t thread,
                                     bool stepped, const uint64_t *words, const uint64_t *end);

// Ends the chunk, and waits until it has been written.
void chunk_writer_flush(struct chunk_writer *chunk_writer);

// Fails, because no reader would accept the recording if it went on.
void chunk_writer_refuse(struct chunk_writer *chunk_writer, const char *excess);
