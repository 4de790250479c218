#include "output/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio_ext.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/array.h"

enum { SPILL_BYTES = 4 << 20, COPY_BYTES = 64 << 10 };

struct spool {
    FILE *stream;
    int file;       // -1 until it is needed
    size_t spilled; // how much of the text is in the file
    ARRAY(char) rest;
    bool cannot_spill;
};

static bool write_all(int descriptor, const char *text, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t written = write(descriptor, text + done, size - done);

        if (written >= 0)
            done += written;
        else if (errno == EAGAIN) // the program made a stream that it shares with us non-blocking
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            return false;
    }
    return true;
}

static void spill(struct spool *spool)
{
    const char *folder = getenv("TMPDIR");

    if (spool->file < 0)
        spool->file =
            open(folder ? folder : P_tmpdir, O_TMPFILE | O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (spool->file < 0 || !write_all(spool->file, spool->rest.items, spool->rest.count)) {
        spool->cannot_spill = true;
        return;
    }
    spool->spilled += spool->rest.count;
    spool->rest.count = 0;
}

static ssize_t gather(void *user, const char *text, size_t size)
{
    struct spool *spool = user;

    if (spool->rest.count + size > SPILL_BYTES && !spool->cannot_spill)
        spill(spool);
    ARRAY_SPLICE(spool->rest, spool->rest.count, 0, text, size);
    return (ssize_t)size;
}

struct spool *spool_create(void)
{
    struct spool *spool = xcalloc(1, sizeof *spool);

    spool->file = -1;
    spool->stream = must_have(fopencookie(spool, "w", (cookie_io_functions_t){.write = gather}));
    return spool;
}

void spool_destroy(struct spool *spool)
{
    __fpurge(spool->stream);
    fclose(spool->stream);
    if (spool->file >= 0)
        close(spool->file);
    ARRAY_FINISH(spool->rest);
    free(spool);
}

FILE *spool_stream(struct spool *spool)
{
    return spool->stream;
}

size_t spool_size(struct spool *spool)
{
    fflush(spool->stream);
    return spool->spilled + spool->rest.count;
}

bool spool_write_to(struct spool *spool, int descriptor)
{
    char piece[COPY_BYTES];

    fflush(spool->stream);
    for (size_t done = 0; done < spool->spilled;) {
        size_t left = spool->spilled - done;
        ssize_t got =
            pread(spool->file, piece, left < sizeof piece ? left : sizeof piece, (off_t)done);

        if (got <= 0 || !write_all(descriptor, piece, got))
            return false;
        done += got;
    }
    return write_all(descriptor, spool->rest.items, spool->rest.count);
}
