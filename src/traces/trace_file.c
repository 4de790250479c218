#include "traces/trace_file.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"

// Large pieces compress better, but a thousand threads cannot each have one.
enum {
    SMALL_BUFFER = 32 << 10,
    LARGE_BUFFER = 2 << 20,
    MOST_LARGE_BUFFERS = 16,
};

void trace_file_init(struct trace_file *file, struct trace_resources *resources,
                     const struct output_stream *output_stream, enum compression compression,
                     bool frugal)
{
    bool large = compression != COMPRESSION_NONE && resources->large_buffers < MOST_LARGE_BUFFERS;
    size_t size = large ? LARGE_BUFFER : SMALL_BUFFER;
    char *buffer = must_have(malloc(size + TRACE_RECORD_SIZE));

    resources->large_buffers += large;
    *file = (struct trace_file){
        .resources = resources,
        .buffer = buffer,
        .at = buffer,
        .full = buffer + size,
        .compressor = compression == COMPRESSION_NONE
                          ? NULL
                          : compressor_create(compression, &resources->tables),
        .output_stream = *output_stream,
        .frugal = frugal,
        // Each piece of an xz file costs an entry in its index, which is kept until the end.
        .prompt = output_stream->kind != OUTPUT_STREAM_FILE && compression != COMPRESSION_XZ,
    };
    file->failed = !output_stream_begin(&file->output_stream) ||
                   (frugal && !output_stream_rest(&file->output_stream));
}

static bool deliver(struct trace_file *file, bool last)
{
    size_t size = file->at - file->buffer;
    void *packed = NULL;

    if (file->compressor)
        packed = compressor_pack(file->compressor, file->buffer, size, last, &size);

    bool written = output_stream_write(&file->output_stream, packed ? packed : file->buffer, size);
    free(packed);
    return written && (!file->frugal || output_stream_rest(&file->output_stream));
}

void trace_file_flush(struct trace_file *file)
{
    if (!file->failed && file->at > file->buffer)
        file->failed = !deliver(file, false);
    file->at = file->buffer;
}

bool trace_file_finish(struct trace_file *file)
{
    bool whole = !file->failed && deliver(file, true);

    file->resources->large_buffers -= file->full - file->buffer == LARGE_BUFFER;
    compressor_destroy(file->compressor);
    free(file->buffer);
    return output_stream_close(&file->output_stream) && whole;
}

void trace_file_write(struct trace_file *file, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += TRACE_RECORD_SIZE) {
        size_t part = size - done < TRACE_RECORD_SIZE ? size - done : TRACE_RECORD_SIZE;

        trace_file_commit(file, mempcpy(trace_file_room(file), (const char *)bytes + done, part));
    }
}

void trace_file_print(struct trace_file *file, const char *format, ...)
{
    char *at = trace_file_room(file);
    va_list arguments;

    va_start(arguments, format);
    int length = vsnprintf(at, TRACE_RECORD_SIZE, format, arguments);
    va_end(arguments);
    assert(length < TRACE_RECORD_SIZE);
    trace_file_commit(file, at + length);
}
