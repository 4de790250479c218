#include "output/output_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/output.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/own_signals.h"

enum {
    OPEN_FLAGS = O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
    // In milliseconds.
    OPEN_RETRY = 10,
    PATIENCE = 1000, // how long a reader may stall once we are told to stop
};

static bool complain(const struct output_stream *output_stream)
{
    const char *name = output_stream->name;

    if (errno == EPIPE)
        message_error("cannot write the trace to %s: its reader has gone away", name);
    else if (errno == EINTR)
        message_error("cannot write the trace to %s: interrupted while waiting for a reader", name);
    else
        message_error("cannot write the trace to %s: %m", name);
    return false;
}

static bool open_when_read(struct output_stream *output_stream, bool is_fifo)
{
    for (int waited = 0;; waited += waited <= PATIENCE ? OPEN_RETRY : 0) {
        output_stream->descriptor = open(output_stream->name, OPEN_FLAGS | O_CREAT, DEFFILEMODE);
        if (output_stream->descriptor >= 0 || errno != ENXIO || !is_fifo)
            return output_stream->descriptor >= 0;
        if (waited == PATIENCE)
            message_note("waiting for a reader of %s", output_stream->name);
        if (own_signals_interrupted()) {
            errno = EINTR;
            return false;
        }
        poll(NULL, 0, OPEN_RETRY);
    }
}

void output_stream_open_standard(struct output_stream *output_stream, int descriptor)
{
    struct stat file = {0};

    fstat(descriptor, &file);
    *output_stream = (struct output_stream){
        .name = xstrdup(descriptor == STDOUT_FILENO ? "standard output" : "standard error"),
        .kind = OUTPUT_STREAM_STANDARD,
        .descriptor = descriptor,
        .may_block = !S_ISREG(file.st_mode),
    };
}

bool output_stream_open(struct output_stream *output_stream, const char *path)
{
    struct stat file;
    bool exists = !stat(path, &file);

    // With /dev/stdout and a redirection, the trace must not overwrite what the program writes.
    int standard = exists && S_ISREG(file.st_mode) ? output_standard_descriptor(&file) : -1;
    if (standard >= 0) {
        output_stream_open_standard(output_stream, standard);
        return true;
    }

    *output_stream =
        (struct output_stream){.name = xstrdup(path), .created = !exists && lstat(path, &file)};
    if (!open_when_read(output_stream, exists && S_ISFIFO(file.st_mode))) {
        complain(output_stream);
        free(output_stream->name);
        return false;
    }
    fstat(output_stream->descriptor, &file);
    if (!S_ISREG(file.st_mode))
        output_stream->kind = S_ISFIFO(file.st_mode) ? OUTPUT_STREAM_PIPE : OUTPUT_STREAM_DEVICE;
    return true;
}

bool output_stream_begin(struct output_stream *output_stream)
{
    output_stream->begun = true;
    return output_stream->kind != OUTPUT_STREAM_FILE || !ftruncate(output_stream->descriptor, 0) ||
           complain(output_stream);
}

static bool wait_for_room(int descriptor)
{
    for (;;) {
        bool last_chance = own_signals_interrupted();

        if (poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, PATIENCE) > 0)
            return true;
        if (last_chance) {
            errno = EINTR;
            return false;
        }
    }
}

bool output_stream_write(struct output_stream *output_stream, const void *bytes, size_t size)
{
    if (output_stream->descriptor < 0)
        output_stream->descriptor = open(output_stream->name, OPEN_FLAGS | O_APPEND);
    if (output_stream->descriptor < 0)
        return complain(output_stream);

    for (size_t done = 0; done < size;) {
        size_t part = output_stream->may_block && size - done > PIPE_BUF ? PIPE_BUF : size - done;

        if (output_stream->may_block && !wait_for_room(output_stream->descriptor))
            return complain(output_stream);

        ssize_t written = write(output_stream->descriptor, (const char *)bytes + done, part);
        if (written >= 0)
            done += written;
        else if ((errno != EAGAIN && errno != EINTR) || !wait_for_room(output_stream->descriptor))
            return complain(output_stream);
    }
    return true;
}

static bool release(struct output_stream *output_stream)
{
    int descriptor = output_stream->descriptor;

    output_stream->descriptor = -1;
    return descriptor <= STDERR_FILENO || !close(descriptor) || complain(output_stream);
}

bool output_stream_rest(struct output_stream *output_stream)
{
    return output_stream->kind != OUTPUT_STREAM_FILE || release(output_stream);
}

bool output_stream_close(struct output_stream *output_stream)
{
    bool closed = release(output_stream);

    if (output_stream->created && !output_stream->begun)
        unlink(output_stream->name);
    free(output_stream->name);
    return closed;
}
