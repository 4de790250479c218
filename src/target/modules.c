#include "target/modules.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/clock.h"
#include "util/map.h"

struct known_module {
    struct xtrace_module module;
    struct known_module *next; // with the same inode number
};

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

static bool is_listed_alike(const struct xtrace_module *one, const struct xtrace_module *other)
{
    return one->inode == other->inode && one->device == other->device &&
           !strcmp(one->path, other->path);
}

// A file that can no longer be examined is taken for the latest that was listed like it.
static const struct xtrace_module *file_module(struct xtrace_module wanted, bool is_deleted)
{
    static struct map by_inode;
    struct known_module *first = map_get(&by_inode, wanted.inode);
    struct stat status;

    if (!is_deleted && stat(wanted.path, &status) == 0)
        wanted.change_time = clock_change_time(&status);
    for (struct known_module *known = first; known; known = known->next) {
        if (is_listed_alike(&known->module, &wanted) &&
            (!wanted.change_time || known->module.change_time == wanted.change_time))
            return &known->module;
    }
    wanted.path = xstrdup(wanted.path);

    struct known_module *kept = xmemdup(&(struct known_module){wanted, first}, sizeof *kept);
    map_put(&by_inode, wanted.inode, kept);
    return &kept->module;
}

const struct xtrace_module *modules_find(const struct listing *listing,
                                         const struct xtrace_module *earlier)
{
    static const char deleted[] = " (deleted)";
    char *path = listing->path;
    size_t length = strlen(path);
    bool is_deleted = length >= sizeof deleted && !strcmp(path + length - strlen(deleted), deleted);

    if (is_deleted)
        path[length - strlen(deleted)] = '\0';
    restore_newlines(path);
    if (!strcmp(path, vdso.path))
        return &vdso;
    if (path[0] != '/' || !strcmp(path, "/dev/zero"))
        return &anonymous_module;

    struct xtrace_module listed = {
        .path = path, .device = listing->device, .inode = listing->inode};
    return earlier && is_listed_alike(earlier, &listed) ? earlier : file_module(listed, is_deleted);
}
