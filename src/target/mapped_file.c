#include "target/mapped_file.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "util/clock.h"
#include "util/file.h"
#include "util/file_path.h"

enum { DESCRIPTORS_SEARCHED = 256 };

// The name may have become a FIFO's.
static int open_to_read(const char *way)
{
    return open(way, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

bool mapped_file_identify(const char *way, struct maps_line *entry)
{
    int fd = open_to_read(way);
    if (fd < 0)
        return false;

    void *page = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (page == MAP_FAILED)
        return false;

    FILE *maps = fopen("/proc/self/maps", "re");
    char *line = NULL;
    size_t capacity = 0;
    uint64_t start;
    unsigned major, minor;
    bool found = false;
    while (maps && !found && getline(&line, &capacity, maps) > 0)
        found = sscanf(line, "%" SCNx64 "-%*x %*s %*x %x:%x %" SCNu64, &start, &major, &minor,
                       &entry->inode) == 4 &&
                start == (uintptr_t)page;
    if (found)
        entry->device = makedev(major, minor);
    free(line);
    if (maps)
        fclose(maps);
    munmap(page, 1);
    return found;
}

static bool leads_to(const char *way, const struct maps_line *entry, struct stat *status)
{
    struct maps_line own;

    if (stat(way, status) != 0 || !S_ISREG(status->st_mode))
        return false;
    if (status->st_dev == entry->device && status->st_ino == entry->inode)
        return true;
    return mapped_file_identify(way, &own) && own.device == entry->device &&
           own.inode == entry->inode;
}

// Takes over `way`, which may be NULL.
static bool try_way(struct mapped_file *file, const struct maps_line *entry, char *way)
{
    if (way && leads_to(way, entry, &file->status))
        file->way = way;
    else
        free(way);
    return file->way != NULL;
}

// Where the thread has its root, as the maps would list it: without a final slash, so "" for "/".
static bool read_root(pid_t tid, char root[PATH_MAX])
{
    char *link = xasprintf("/proc/%d/root", tid);
    ssize_t length = readlink(link, root, PATH_MAX - 1);

    free(link);
    root[length > 1 ? length : 0] = '\0';
    return length > 0;
}

// The listed path by way of the thread's root, or NULL if it lies outside of that.
static char *way_through_root(const struct maps_line *entry)
{
    char root[PATH_MAX];

    if (!read_root(entry->tid, root) || !is_in_directory(entry->path, root))
        return NULL;
    return xasprintf("/proc/%d/root%s", entry->tid, entry->path + strlen(root));
}

static bool try_name(struct mapped_file *file, const struct maps_line *entry)
{
    return try_way(file, entry, xstrdup(entry->path)) ||
           try_way(file, entry, way_through_root(entry));
}

// Only root may follow the links in map_files.
static bool try_process(struct mapped_file *file, const struct maps_line *entry)
{
    if (try_way(file, entry,
                xasprintf("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, entry->tid, entry->start,
                          entry->end)) ||
        try_way(file, entry, xasprintf("/proc/%d/exe", entry->tid)))
        return true;
    for (int fd = 0; fd < DESCRIPTORS_SEARCHED && !file->way; fd++) {
        char *way = xasprintf("/proc/%d/fd/%d", entry->tid, fd);
        struct stat status;

        // The program's other files are not for us to open.
        if (stat(way, &status) == 0 && status.st_ino == entry->inode)
            try_way(file, entry, way);
        else
            free(way);
    }
    return file->way != NULL;
}

static bool is_elf(const char *way)
{
    char magic[SELFMAG] = "";
    int fd = open_to_read(way);

    if (fd < 0)
        return false;

    bool found = read(fd, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
    close(fd);
    return found;
}

struct mapped_file mapped_file_find(const struct maps_line *entry, bool is_deleted,
                                    const char *hint)
{
    struct mapped_file file = {0};

    if (is_deleted && !strncmp(entry->path, "/SYSV", strlen("/SYSV"))) // as our own code cache is
        file.unlinked_code = true;
    else if ((hint && try_way(&file, entry, xstrdup(hint))) ||
             (!is_deleted && try_name(&file, entry)) || try_process(&file, entry))
        file.unlinked_code = is_deleted && !is_elf(file.way);
    else if (is_deleted)
        file.fault = "it was deleted or replaced, and reaching it through the process takes root";
    else
        file.fault = "its path does not lead xtrace to it, and reaching it through the process "
                     "takes root";
    return file;
}

// A lasting way to what `way` leads to: `path` if that leads there too, or else a holding.
static char *lasting_way(const char *way, const char *path, struct holdings *holdings)
{
    const char *lasting = is_same_file(way, path) ? path : holdings_add(holdings, way);

    return lasting ? xstrdup(lasting) : NULL;
}

static void keep_surroundings(struct mapped_file *file, const struct maps_line *entry,
                              struct holdings *holdings)
{
    char root[PATH_MAX], *link = xasprintf("/proc/%d/root", entry->tid);
    char *directory = xstrdup(entry->path);

    *strrchr(directory, '/') = '\0';
    if (!is_same_file(link, "/") && read_root(entry->tid, root)) {
        file->root = lasting_way(link, root, holdings);
        file->root_length = is_in_directory(entry->path, root) ? strlen(root) : 0;
    }
    free(link);

    char *way = strcmp(file->way, entry->path) != 0 ? way_through_root(entry) : NULL;
    if (way) {
        *strrchr(way, '/') = '\0';
        file->directory = lasting_way(way, *directory ? directory : "/", holdings);
        free(way);
        free(directory);
    } else {
        file->directory = directory;
    }
}

void mapped_file_keep(struct mapped_file *file, const struct maps_line *entry,
                      struct holdings *holdings)
{
    if (!file->way)
        return;

    bool by_name = strcmp(file->way, entry->path) == 0;
    const char *held = file->unlinked_code ? NULL
                       : by_name           ? holdings_add_as_precaution(holdings, file->way)
                                           : holdings_add(holdings, file->way);
    if (held || by_name)
        keep_surroundings(file, entry, holdings);
    else if (file->unlinked_code)
        file->fault = "not a valid ELF file";
    else
        file->fault = "xtrace has too few descriptors to keep it open (see ulimit -Hn)";
    free(file->way);
    file->way = held ? xstrdup(held) : by_name ? xstrdup(entry->path) : NULL;
    file->held = held != NULL;
}

// Linking, renaming and deleting change a file's ctime too, so then its mtime has to tell.
static bool is_unchanged(const struct mapped_file *file, const struct stat *now, const char *path)
{
    const struct stat *then = &file->status;

    if (now->st_dev != then->st_dev || now->st_ino != then->st_ino)
        return false;
    if (clock_change_time(now) == clock_change_time(then))
        return true;
    return file->held && now->st_size == then->st_size &&
           memcmp(&now->st_mtim, &then->st_mtim, sizeof now->st_mtim) == 0 &&
           (now->st_nlink != then->st_nlink || now->st_mode != then->st_mode ||
            !is_same_file(file->way, path));
}

int mapped_file_open(const struct mapped_file *file, const char *path, const char **fault)
{
    struct stat status;
    int fd = file->way ? open_to_read(file->way) : -1;

    if (fd < 0) {
        *fault = !file->way ? file->fault : errno == ENOENT ? "it was deleted" : strerror(errno);
    } else if (fstat(fd, &status) != 0 || !is_unchanged(file, &status, path)) {
        *fault = file->held ? "it was written over" : "it was replaced";
        close(fd);
        fd = -1;
    }
    return fd;
}
