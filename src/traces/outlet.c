#include "traces/outlet.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/output.h"
#include "util/alloc.h"
#include "util/message.h"
#include "util/own_signals.h"

enum {
    OPEN_FLAGS = O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC,
    // In milliseconds.
    OPEN_RETRY = 10,
    PATIENCE = 1000, // how long a reader may stall once we are told to stop
};

static bool complain(const struct outlet *outlet)
{
    const char *name = outlet->name;

    if (errno == EPIPE)
        message_error("cannot write the trace to %s: its reader has gone away", name);
    else if (errno == EINTR)
        message_error("cannot write the trace to %s: interrupted while waiting for a reader", name);
    else
        message_error("cannot write the trace to %s: %m", name);
    return false;
}

static bool open_when_read(struct outlet *outlet, bool is_fifo)
{
    for (int waited = 0;; waited += waited <= PATIENCE ? OPEN_RETRY : 0) {
        outlet->descriptor = open(outlet->name, OPEN_FLAGS | O_CREAT, DEFFILEMODE);
        if (outlet->descriptor >= 0 || errno != ENXIO || !is_fifo)
            return outlet->descriptor >= 0;
        if (waited == PATIENCE)
            message_note("waiting for a reader of %s", outlet->name);
        if (own_signals_interrupted()) {
            errno = EINTR;
            return false;
        }
        poll(NULL, 0, OPEN_RETRY);
    }
}

void outlet_open_standard(struct outlet *outlet, int descriptor)
{
    struct stat file = {0};

    fstat(descriptor, &file);
    *outlet = (struct outlet){
        .name = xstrdup(descriptor == STDOUT_FILENO ? "standard output" : "standard error"),
        .kind = OUTLET_STANDARD,
        .descriptor = descriptor,
        .may_block = !S_ISREG(file.st_mode),
    };
}

bool outlet_open(struct outlet *outlet, const char *path)
{
    struct stat file;
    bool exists = !stat(path, &file);

    // With /dev/stdout and a redirection, the trace must not overwrite what the program writes.
    int standard = exists && S_ISREG(file.st_mode) ? output_standard_descriptor(&file) : -1;
    if (standard >= 0) {
        outlet_open_standard(outlet, standard);
        return true;
    }

    *outlet = (struct outlet){.name = xstrdup(path), .created = !exists && lstat(path, &file)};
    if (!open_when_read(outlet, exists && S_ISFIFO(file.st_mode))) {
        complain(outlet);
        free(outlet->name);
        return false;
    }
    fstat(outlet->descriptor, &file);
    if (!S_ISREG(file.st_mode))
        outlet->kind = S_ISFIFO(file.st_mode) ? OUTLET_PIPE : OUTLET_DEVICE;
    return true;
}

bool outlet_begin(struct outlet *outlet)
{
    outlet->begun = true;
    return outlet->kind != OUTLET_FILE || !ftruncate(outlet->descriptor, 0) || complain(outlet);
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

bool outlet_write(struct outlet *outlet, const void *bytes, size_t size)
{
    if (outlet->descriptor < 0)
        outlet->descriptor = open(outlet->name, OPEN_FLAGS | O_APPEND);
    if (outlet->descriptor < 0)
        return complain(outlet);

    for (size_t done = 0; done < size;) {
        size_t part = outlet->may_block && size - done > PIPE_BUF ? PIPE_BUF : size - done;

        if (outlet->may_block && !wait_for_room(outlet->descriptor))
            return complain(outlet);

        ssize_t written = write(outlet->descriptor, (const char *)bytes + done, part);
        if (written >= 0)
            done += written;
        else if ((errno != EAGAIN && errno != EINTR) || !wait_for_room(outlet->descriptor))
            return complain(outlet);
    }
    return true;
}

static bool release(struct outlet *outlet)
{
    int descriptor = outlet->descriptor;

    outlet->descriptor = -1;
    return descriptor <= STDERR_FILENO || !close(descriptor) || complain(outlet);
}

bool outlet_rest(struct outlet *outlet)
{
    return outlet->kind != OUTLET_FILE || release(outlet);
}

bool outlet_close(struct outlet *outlet)
{
    bool closed = release(outlet);

    if (outlet->created && !outlet->begun)
        unlink(outlet->name);
    free(outlet->name);
    return closed;
}
