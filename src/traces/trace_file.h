// One file of a trace: a buffer, compression, and an output stream.
//
// A failure is reported once and remembered, and later records are dropped, so formats need not
// check their writes.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#include "output/output_stream.h"
#include "traces/compress.h"

enum {
    TRACE_RECORD_SIZE = 1024 // the most that may be put at trace_file_room()
};

// What the files of one trace share. Zeroed, it is ready for use.
struct trace_resources {
    unsigned large_buffers; // in use
    struct compression_tables tables;
};

struct trace_file {
    struct trace_resources *resources;
    char *buffer, *at, *full; // beyond `full` there is room for one more record
    struct compressor *compressor;
    struct output_stream output_stream;
    bool frugal; // holds no descriptor between writes
    bool prompt; // someone may be waiting to read it
    bool failed;
};

// Takes over the output stream, and begins it.
void trace_file_init(struct trace_file *file, struct trace_resources *resources,
                     const struct output_stream *output_stream, enum compression compression,
                     bool frugal);
// Writes what is left. Returns false if any of the trace was lost.
bool trace_file_finish(struct trace_file *file);

void trace_file_flush(struct trace_file *file);

// Where to put the next record. Pass its end to trace_file_commit().
static inline char *trace_file_room(struct trace_file *file)
{
    if (file->at >= file->full)
        trace_file_flush(file);
    return file->at;
}

static inline void trace_file_commit(struct trace_file *file, char *end)
{
    file->at = end;
}

// Of any size.
void trace_file_write(struct trace_file *file, const void *bytes, size_t size);
// For what is rare, and shorter than TRACE_RECORD_SIZE.
void trace_file_print(struct trace_file *file, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
