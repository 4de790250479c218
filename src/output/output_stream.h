// Where a trace's bytes go: a file, a FIFO, a device, or our own stdout or stderr.
//
// A reader may take as long as it likes, to come or to read, unless a signal has ended the run.
// Each function that fails has printed why.
#pragma once

#include <stdbool.h>
#include <stddef.h>

struct output_stream {
    char *name; // the path, if it has one
    enum {
        OUTPUT_STREAM_FILE,
        OUTPUT_STREAM_DEVICE,
        OUTPUT_STREAM_PIPE,
        OUTPUT_STREAM_STANDARD, // the program may share it, so its flags are not ours to change
    } kind;
    int descriptor; // -1 after output_stream_rest, until the next write
    bool may_block; // a write of more than PIPE_BUF could
    bool created, begun;
};

// Changes nothing in an existing file. On failure, there is nothing to close.
bool output_stream_open(struct output_stream *output_stream, const char *path);
// For STDOUT_FILENO or STDERR_FILENO.
void output_stream_open_standard(struct output_stream *output_stream, int descriptor);

// Empties a file. Until then, closing leaves the file system as it was found.
bool output_stream_begin(struct output_stream *output_stream);
bool output_stream_write(struct output_stream *output_stream, const void *bytes, size_t size);
// Closes a regular file's descriptor until the next write, to save descriptors.
bool output_stream_rest(struct output_stream *output_stream);
bool output_stream_close(struct output_stream *output_stream);
