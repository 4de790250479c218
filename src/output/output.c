#include "output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output/spool.h"
#include "util/alloc.h"
#include "util/message.h"

struct output {
    enum {
        STREAM,    // a device, a FIFO, or our own stdout or stderr
        REPLACE,   // a file that a finished copy is renamed to
        OVERWRITE, // a file that a rename would miss or cannot replace
    } method;
    char *path;
    int descriptor; // -1 for REPLACE
    mode_t mode;    // for REPLACE
    struct spool *text;
};

static struct output *create(const char *path, int descriptor)
{
    struct output *output = xcalloc(1, sizeof *output);

    output->path = xstrdup(path);
    output->descriptor = descriptor;
    output->text = spool_create();
    return output;
}

struct output *output_standard(int descriptor)
{
    return create(descriptor == STDOUT_FILENO ? "standard output" : "standard error", descriptor);
}

// Creates a file in the directory of `path`. Returns its descriptor or -1; the caller frees *name.
static int create_beside(const char *path, char **name)
{
    char *copy = xstrdup(path);

    *name = xasprintf("%s/.xtrace-XXXXXX", dirname(copy));
    free(copy);
    return mkostemp(*name, O_CLOEXEC);
}

// Leaves nothing behind: the program must not find a file of ours in its directory.
static bool can_create_beside(const char *path)
{
    char *name;
    int descriptor = create_beside(path, &name);

    if (descriptor >= 0) {
        close(descriptor);
        unlink(name);
    }
    free(name);
    return descriptor >= 0;
}

static bool plan_new_file(struct output *output)
{
    mode_t mask = umask(0);

    umask(mask);
    output->method = REPLACE;
    output->mode = DEFFILEMODE & ~mask;
    if (!*output->path || output->path[strlen(output->path) - 1] == '/')
        return false;
    return can_create_beside(output->path);
}

// Whether a new file under this name would be, to everyone, the same file with new contents.
static bool is_replaceable(const char *path, const struct statx *entry)
{
    return S_ISREG(entry->stx_mode) && entry->stx_nlink == 1 && entry->stx_uid == geteuid() &&
           !(entry->stx_attributes & STATX_ATTR_MOUNT_ROOT) && can_create_beside(path);
}

int output_standard_descriptor(const struct stat *file)
{
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        struct stat other;

        if (!fstat(descriptor, &other) && other.st_dev == file->st_dev &&
            other.st_ino == file->st_ino)
            return descriptor;
    }
    return -1;
}

static bool plan(struct output *output)
{
    struct statx entry;
    struct stat file;

    if (statx(AT_FDCWD, output->path, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS, &entry))
        return errno == ENOENT && plan_new_file(output);

    output->descriptor = open(output->path, O_WRONLY | O_CREAT | O_NOCTTY | O_CLOEXEC, DEFFILEMODE);
    if (output->descriptor < 0 || fstat(output->descriptor, &file))
        return false;
    if (!S_ISREG(file.st_mode))
        return true;

    // With -o /dev/stdout and a redirection, the report must follow what the program wrote.
    int standard = output_standard_descriptor(&file);
    if (standard < 0 && !is_replaceable(output->path, &entry)) {
        output->method = OVERWRITE;
        return true;
    }
    close(output->descriptor);
    output->descriptor = standard;
    output->method = standard < 0 ? REPLACE : STREAM;
    output->mode = file.st_mode & ACCESSPERMS;
    return true;
}

static void complain(const struct output *output)
{
    message_error("cannot write the report to %s: %m", output->path);
}

struct output *output_open(const char *path)
{
    struct output *output = create(path, -1);

    if (plan(output))
        return output;
    complain(output);
    output_destroy(output);
    return NULL;
}

const char *output_file(const struct output *output)
{
    return output->method == STREAM ? NULL : output->path;
}

int output_terminal(const struct output *output)
{
    return isatty(output->descriptor) ? output->descriptor : -1;
}

FILE *output_text(struct output *output)
{
    return spool_stream(output->text);
}

static bool replace(const struct output *output)
{
    char *name;
    int descriptor = create_beside(output->path, &name);
    bool done = false;

    if (descriptor >= 0) {
        fchmod(descriptor, output->mode); // not every file system has modes
        done = spool_write_to(output->text, descriptor);
        done = !close(descriptor) && done && !rename(name, output->path);
    }
    if (!done) {
        complain(output);
        unlink(name);
    }
    free(name);
    return done;
}

// Takes the space first, so that a full disk leaves the old contents as they were.
static bool overwrite(const struct output *output)
{
    off_t old_size = lseek(output->descriptor, 0, SEEK_END), size = (off_t)spool_size(output->text);
    int error = posix_fallocate(output->descriptor, 0, size);

    if (error) {
        if (!ftruncate(output->descriptor, old_size))
            errno = error;
        return false;
    }
    return !lseek(output->descriptor, 0, SEEK_SET) &&
           spool_write_to(output->text, output->descriptor) && !ftruncate(output->descriptor, size);
}

bool output_commit(struct output *output)
{

    if (output->method == REPLACE)
        return replace(output);

    bool done = output->method == OVERWRITE ? overwrite(output)
                                            : spool_write_to(output->text, output->descriptor);
    if (done && output->descriptor > STDERR_FILENO) {
        done = !close(output->descriptor);
        output->descriptor = -1;
    }
    if (!done)
        complain(output);
    return done;
}

void output_destroy(struct output *output)
{
    if (!output)
        return;
    if (output->descriptor > STDERR_FILENO)
        close(output->descriptor);
    spool_destroy(output->text);
    free(output->path);
    free(output);
}
