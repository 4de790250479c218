#include "target/modules.h"

#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "target/mapped_file.h"
#include "util/alloc.h"
#include "util/clock.h"
#include "util/map.h"

struct known_module {
    struct xtrace_module module;
    struct mapped_file file;
    struct known_module *next; // an earlier one with the same inode number
};

static struct {
    struct map by_inode;
    struct holdings holdings;
} registry;

const struct xtrace_module anonymous_module = {.path = "[anonymous]"};
static const struct xtrace_module vdso = {.path = "[vdso]"};

// The kernel writes a newline as \012, but leaves a backslash as it is. So a name may really have
// those four characters.
static void restore_newlines(char *path)
{
    static const char escape[] = "\\012";

    if (!strstr(path, escape) || access(path, F_OK) == 0)
        return;
    for (char *at = path; (at = strstr(at, escape));) {
        *at++ = '\n';
        memmove(at, at + strlen(escape) - 1, strlen(at + strlen(escape) - 1) + 1);
    }
}

static struct xtrace_module module_as_listed(const struct listing *listing)
{
    return (struct xtrace_module){listing->path, listing->device, listing->inode, 0};
}

static bool is_listed_alike(const struct xtrace_module *one, const struct xtrace_module *other)
{
    return one->inode == other->inode && one->device == other->device &&
           !strcmp(one->path, other->path);
}

static struct known_module *latest_like(const struct xtrace_module *listed)
{
    struct known_module *known = map_get(&registry.by_inode, listed->inode);

    while (known && !is_listed_alike(&known->module, listed))
        known = known->next;
    return known;
}

// Whether the file is as it was found, by what stat says of it now.
static bool is_current(const struct known_module *known, const struct stat *now, bool is_deleted)
{
    const struct stat *then = &known->file.status;

    if (now->st_dev != then->st_dev || now->st_ino != then->st_ino)
        return false;
    if (is_deleted) // which changed its ctime
        return memcmp(&now->st_mtim, &then->st_mtim, sizeof now->st_mtim) == 0;
    return clock_change_time(now) == known->module.change_time;
}

// Spares most listings the search for their file.
static bool is_surely_current(const struct known_module *known, bool is_deleted)
{
    struct stat status;

    if (known->file.unlinked_code)
        return true;
    return known->file.way && (known->file.held || !is_deleted) &&
           stat(known->file.way, &status) == 0 && is_current(known, &status, is_deleted);
}

// A file that can no longer be examined is taken for the latest that was listed like it.
static const struct xtrace_module *file_module(const struct listing *listing, bool is_deleted,
                                               const char *hint)
{
    struct xtrace_module listed = module_as_listed(listing);
    struct known_module *known = latest_like(&listed);

    if (known && !hint && is_surely_current(known, is_deleted))
        return &known->module;

    struct mapped_file file = mapped_file_find(listing, is_deleted, hint);
    if (known && (!file.way || (file.unlinked_code && known->file.unlinked_code) ||
                  (is_current(known, &file.status, is_deleted) &&
                   (known->file.held || !known->file.way || !is_deleted)))) {
        free(file.way);
        return &known->module;
    }
    listed.path = xstrdup(listed.path);
    listed.change_time = file.way ? clock_change_time(&file.status) : 0;
    mapped_file_keep(&file, listing, &registry.holdings);
    known = xmemdup(&(struct known_module){listed, file, map_get(&registry.by_inode, listed.inode)},
                    sizeof *known);
    map_put(&registry.by_inode, listed.inode, known);
    return &known->module;
}

// Returns whether the kernel had marked the path as deleted.
static bool restore_path(char *path)
{
    static const char deleted[] = " (deleted)";
    size_t length = strlen(path);
    bool is_deleted = length >= sizeof deleted && !strcmp(path + length - strlen(deleted), deleted);

    if (is_deleted)
        path[length - strlen(deleted)] = '\0';
    restore_newlines(path);
    return is_deleted;
}

static bool is_anonymous(const char *path)
{
    return path[0] != '/' || !strcmp(path, "/dev/zero");
}

const struct xtrace_module *modules_find(const struct listing *listing,
                                         const struct xtrace_module *earlier)
{
    bool is_deleted = restore_path(listing->path);
    struct xtrace_module listed = module_as_listed(listing);

    if (!strcmp(listed.path, vdso.path))
        return &vdso;
    if (is_anonymous(listed.path))
        return &anonymous_module;
    if (earlier && is_listed_alike(earlier, &listed))
        return earlier;
    return file_module(listing, is_deleted, NULL);
}

void modules_follow_mmap(pid_t tid, const uint64_t *arguments)
{
    if (!(arguments[2] & PROT_EXEC) || arguments[3] & MAP_ANONYMOUS)
        return;

    char *way = xasprintf("/proc/%d/fd/%d", tid, (int)arguments[4]), path[PATH_MAX] = "";
    struct listing listing = {.tid = tid, .path = path};
    struct stat status;

    if (stat(way, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 0 &&
        readlink(way, path, sizeof path - 1) > 0 && restore_path(path) && !is_anonymous(path) &&
        mapped_file_identify(way, &listing))
        file_module(&listing, true, way);
    free(way);
}

const struct mapped_file *modules_file(const struct xtrace_module *module)
{
    static const struct mapped_file none = {.fault = "no process has mapped it"};
    const struct known_module *known = map_get(&registry.by_inode, module->inode);

    while (known && &known->module != module)
        known = known->next;
    return known ? &known->file : &none;
}

void modules_make_way_for_unmount(void (*read)(const struct xtrace_module *module))
{
    if (!holdings_are_in_the_way(&registry.holdings))
        return;
    MAP_FOR_EACH(entry, &registry.by_inode) {
        for (const struct known_module *known = entry->value; known; known = known->next)
            read(&known->module);
    }
    holdings_make_way(&registry.holdings);
}
