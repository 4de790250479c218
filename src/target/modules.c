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

const struct xtrace_module *modules_add(struct module_table *table, struct xtrace_module record)
{
    struct module *module = xcalloc(1, sizeof *module);

    *module = (struct module){record, table, .file.fault = "no process has mapped it",
                              .next = map_get(&table->by_inode, record.inode)};
    map_put(&table->by_inode, record.inode, module);
    return &module->record;
}

const struct xtrace_module *modules_anonymous(struct module_table *table)
{
    if (!table->anonymous)
        table->anonymous = modules_add(table, (struct xtrace_module){.path = "[anonymous]"});
    return table->anonymous;
}

static const struct xtrace_module *vdso_module(struct module_table *table)
{
    if (!table->vdso)
        table->vdso = modules_add(table, (struct xtrace_module){.path = "[vdso]"});
    return table->vdso;
}

void modules_replace_vdso(struct module_table *table, uint64_t address, const void *bytes,
                          size_t size)
{
    if (!table->vdso_address)
        module_of(vdso_module(table))->contents = xmemdup(bytes, size);
    table->vdso_address = address;
}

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

static struct xtrace_module module_as_listed(const struct maps_line *line)
{
    return (struct xtrace_module){line->path, line->device, line->inode, 0};
}

static bool is_listed_alike(const struct xtrace_module *one, const struct xtrace_module *other)
{
    return one->inode == other->inode && one->device == other->device &&
           !strcmp(one->path, other->path);
}

static struct module *latest_like(const struct module_table *table,
                                  const struct xtrace_module *listed)
{
    struct module *known = map_get(&table->by_inode, listed->inode);

    while (known && !is_listed_alike(&known->record, listed))
        known = known->next;
    return known;
}

// Whether the file is as it was found, by what stat says of it now.
static bool is_current(const struct module *known, const struct stat *now, bool is_deleted)
{
    const struct stat *then = &known->file.status;

    if (now->st_dev != then->st_dev || now->st_ino != then->st_ino)
        return false;
    if (is_deleted) // which changed its ctime
        return memcmp(&now->st_mtim, &then->st_mtim, sizeof now->st_mtim) == 0;
    return clock_change_time(now) == known->record.change_time;
}

// Spares most listings the search for their file.
static bool is_surely_current(const struct module *known, bool is_deleted)
{
    struct stat status;

    if (known->file.unlinked_code)
        return true;
    return known->file.way && (known->file.held || !is_deleted) &&
           stat(known->file.way, &status) == 0 && is_current(known, &status, is_deleted);
}

// A file that can no longer be examined is taken for the latest that was listed like it.
static const struct xtrace_module *file_module(struct module_table *table,
                                               const struct maps_line *line, bool is_deleted,
                                               const char *hint)
{
    struct xtrace_module listed = module_as_listed(line);
    struct module *known = latest_like(table, &listed);

    if (known && !hint && is_surely_current(known, is_deleted))
        return &known->record;

    struct mapped_file file = mapped_file_find(line, is_deleted, hint);
    if (known && (!file.way || (file.unlinked_code && known->file.unlinked_code) ||
                  (is_current(known, &file.status, is_deleted) &&
                   (known->file.held || !known->file.way || !is_deleted)))) {
        free(file.way);
        return &known->record;
    }
    listed.path = xstrdup(listed.path);
    listed.change_time = file.way ? clock_change_time(&file.status) : 0;
    mapped_file_keep(&file, line, &table->holdings);

    const struct xtrace_module *added = modules_add(table, listed);
    module_of(added)->file = file;
    return added;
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

const struct xtrace_module *modules_find(struct module_table *table, const struct maps_line *line,
                                         const struct xtrace_module *earlier)
{
    bool is_deleted = restore_path(line->path);
    struct xtrace_module listed = module_as_listed(line);

    if (!strcmp(listed.path, "[vdso]") ||
        (table->vdso_address && line->start == table->vdso_address))
        return vdso_module(table);
    if (is_anonymous(listed.path))
        return modules_anonymous(table);
    if (earlier && is_listed_alike(earlier, &listed))
        return earlier;
    return file_module(table, line, is_deleted, NULL);
}

void modules_follow_mmap(struct module_table *table, pid_t tid, const uint64_t *arguments)
{
    if (!(arguments[2] & PROT_EXEC) || arguments[3] & MAP_ANONYMOUS)
        return;

    char *way = xasprintf("/proc/%d/fd/%d", tid, (int)arguments[4]), path[PATH_MAX] = "";
    struct maps_line line = {.tid = tid, .path = path};
    struct stat status;

    if (stat(way, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink == 0 &&
        readlink(way, path, sizeof path - 1) > 0 && restore_path(path) && !is_anonymous(path) &&
        mapped_file_identify(way, &line))
        file_module(table, &line, true, way);
    free(way);
}

void modules_make_way_for_unmount(struct module_table *table,
                                  void (*read)(const struct xtrace_module *module))
{
    if (!holdings_are_in_the_way(&table->holdings))
        return;
    MAP_FOR_EACH(entry, &table->by_inode) {
        for (const struct module *known = entry->value; known; known = known->next)
            read(&known->record);
    }
    holdings_make_way(&table->holdings);
}
