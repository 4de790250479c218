#include "report/html/page_sources.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "report/html/page_values.h"
#include "report/path_set.h"
#include "tables/intern.h"
#include "util/escape.h"

enum { MOST_MIB_A_FILE = 16, MOST_MIB_IN_ALL = 32 };

struct listed_file {
    const char *path;
    const char *module; // that of its busiest line
    uint64_t instructions;
    struct packed_counts rows, lines; // its rows of the breakdown, and their line numbers
};

typedef ARRAY(struct listed_file) listed_file_list;

static int compare_files(const void *left_pointer, const void *right_pointer)
{
    const struct listed_file *left = left_pointer, *right = right_pointer;

    if (left->instructions != right->instructions)
        return left->instructions > right->instructions ? -1 : 1;
    return strcmp(left->path, right->path);
}

static listed_file_list list_files(const struct breakdown *lines)
{
    listed_file_list files = {0};
    struct map places = {0}; // by path: the index + 1

    for (size_t row = 0; row < lines->parts.count; row++) {
        const struct part *part = lines->parts.items[row];
        const char *path = part_file(BY_LINE, part);

        if (!path)
            continue;

        uintptr_t place = (uintptr_t)map_get(&places, (uintptr_t)path);
        if (!place) {
            ARRAY_PUSH(files, (struct listed_file){.path = path, .module = part->module});
            place = files.count;
            map_put(&places, (uintptr_t)path, (void *)place);
        }

        struct listed_file *file = &files.items[place - 1];
        file->instructions += part->counts.instructions;
        packed_counts_add(&file->rows, row);
        packed_counts_add(&file->lines, strtoull(part->name + strlen(path) + 1, NULL, 10));
    }
    map_finish(&places);
    ARRAY_SORT(files, compare_files);
    return files;
}

// Why a file is not to be read, or NULL. It is not opened for this, since to open a device or a
// FIFO has effects.
static const char *check_file(const char *path, struct stat *status, size_t room)
{
    if (stat(path, status) != 0)
        return strerror(errno);
    if (!S_ISREG(status->st_mode))
        return "It is not a regular file";
    if (!status->st_size) // as those of /proc claim to be
        return "It is empty";
    if (status->st_size > MOST_MIB_A_FILE << 20)
        return intern_printf("It is larger than %d MiB", MOST_MIB_A_FILE);
    if ((size_t)status->st_size > room)
        return intern_printf("A page holds at most %d MiB of source", MOST_MIB_IN_ALL);
    return NULL;
}

// Up to `size` bytes, as page_bytes gives them. On failure, returns NULL and sets *problem.
static json_t *read_text(const char *path, size_t size, const char **problem)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);

    if (descriptor < 0) {
        *problem = strerror(errno);
        return NULL;
    }

    char *bytes = xcalloc(size, 1);
    size_t done = 0;
    ssize_t got = 0;

    while (done < size &&
           (got = TEMP_FAILURE_RETRY(read(descriptor, bytes + done, size - done))) > 0)
        done += got;
    if (got < 0)
        *problem = strerror(errno);
    close(descriptor);

    json_t *text = got < 0 ? NULL : page_bytes(bytes, done);
    free(bytes);
    return text;
}

// Packages set both times as they please, so this is a hint, and its absence proves nothing.
static bool is_newer_than(const struct stat *source, const char *module)
{
    struct stat built;

    return stat(module, &built) == 0 && source->st_mtime > built.st_mtime;
}

static json_t *describe_file(struct listed_file *file, const char *name, size_t *room)
{
    struct stat status;
    const char *problem = check_file(file->path, &status, *room);
    json_t *text = problem ? NULL : read_text(file->path, status.st_size, &problem);

    if (text)
        *room -= status.st_size;
    return PAGE_PACK("{so so so so so? so sb}", "path", json_text(file->path), "name",
                     json_text(name), "rows", packed_counts_take(&file->rows), "lines",
                     packed_counts_take(&file->lines), "text", text, "problem",
                     json_text(problem ? problem : ""), "isNewer",
                     text && is_newer_than(&status, file->module));
}

json_t *page_sources(const struct report *report)
{
    listed_file_list files = list_files(&report->by[BY_LINE]);
    json_t *sources = must_have(json_array());
    size_t room = MOST_MIB_IN_ALL << 20;
    struct path_set paths = {0};

    ARRAY_FOR_EACH(file, files)
        path_set_add(&paths, file->path);
    ARRAY_FOR_EACH(file, files)
        page_append(sources, describe_file(file, path_set_shorten(&paths, file->path), &room));
    path_set_finish(&paths);
    ARRAY_FINISH(files);
    return sources;
}
