#include "target/maps.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "target/modules.h"
#include "target/procfs.h"
#include "util/sorted.h"

// `rest` is the end of a line: "OFFSET MAJOR:MINOR INODE PATH". A mapping that has stayed
// since the `earlier` layout keeps its module.
static void find_module(struct mapping *mapping, char *rest, const struct maps *earlier)
{
    uint64_t offset = strtoull(rest, &rest, 16);
    unsigned major = strtoul(rest, &rest, 16), minor = strtoul(rest + 1, &rest, 16);
    uint64_t inode = strtoull(rest, &rest, 10);
    const struct mapping *before = maps_find(earlier, mapping->start);
    struct maps_line line = {.tid = earlier->tid,
                             .start = mapping->start,
                             .end = mapping->end,
                             .device = makedev(major, minor),
                             .inode = inode,
                             .path = rest + strspn(rest, " ")};

    mapping->module =
        modules_find(earlier->modules, &line, before && before->executable ? before->module : NULL);
    mapping->offset = mapping->module == earlier->modules->anonymous ? mapping->start : offset;
}

static struct mapping parse_line(char *line, const struct maps *earlier)
{
    struct mapping mapping = {.start = strtoull(line, &line, 16)};

    mapping.end = strtoull(line + 1, &line, 16);

    const char *access = line + 1;
    mapping.readable = access[0] == 'r' || access[1] == 'w';
    mapping.executable = access[2] == 'x';
    mapping.changeable = access[1] == 'w' || access[3] == 's';
    mapping.shared = access[3] == 's' || strstr(line, " [vvar");
    if (mapping.shared || strchr(line, '/') || strstr(line, " [v"))
        mapping.backing = BACKING_OTHER;
    else if (strstr(line, " [stack]"))
        mapping.backing = BACKING_FIRST_STACK;
    if (mapping.executable)
        find_module(&mapping, line + strlen(" rwxp"), earlier);
    return mapping;
}

bool maps_init(struct maps *maps, struct module_table *modules, pid_t tid)
{
    *maps = (struct maps){.modules = modules, .fd = procfs_open(tid, "maps", O_RDONLY), .tid = tid};
    return maps->fd >= 0;
}

bool maps_reopen(struct maps *maps, pid_t tid)
{
    int fd = procfs_open(tid, "maps", O_RDONLY);

    if (fd < 0)
        return false;
    close(maps->fd);
    maps->fd = fd;
    maps->tid = tid;
    return true;
}

void maps_finish(struct maps *maps)
{
    if (maps->fd >= 0)
        close(maps->fd);
    ARRAY_FINISH(maps->known);
}

// The index of the first mapping that ends after the address.
static size_t first_after(const struct maps *maps, uint64_t address)
{
    return sorted_count_up_to(SORTED_BY(maps->known, end), address);
}

// Makes sure that no mapping reaches across the address. Returns the index of the first above it.
static size_t split_at(struct maps *maps, uint64_t address)
{
    size_t at = first_after(maps, address);

    if (at == maps->known.count || maps->known.items[at].start >= address)
        return at;

    struct mapping upper = maps->known.items[at];
    upper.offset += address - upper.start;
    upper.start = address;
    ARRAY_SPLICE(maps->known, at + 1, 0, &upper, 1);
    maps->known.items[at].end = address;
    return at + 1;
}

// Puts `count` mappings in the place of all that is known of a range. Returns the first's index.
static size_t replace(struct maps *maps, uint64_t start, uint64_t end,
                      const struct mapping *mappings, size_t count)
{
    size_t first = split_at(maps, start), past = split_at(maps, end);

    ARRAY_SPLICE(maps->known, first, past - first, mappings, count);
    return first;
}

// The kernel writes the file as it is read, lowest address first, and new mappings usually go below
// the older ones. So to find one of those takes little time however many there are.
void maps_refresh_up_to(struct maps *maps, uint64_t address)
{
    ARRAY(struct mapping) listed = {0};
    char text[8 * PATH_MAX]; // the kernel may write a byte of a path as four
    size_t kept = 0;
    uint64_t end = 0;
    ssize_t got = 1;

    for (off_t at = 0; end <= address && got > 0; at += got) {
        char *rest = text, *line;

        got = pread(maps->fd, text + kept, sizeof text - kept - 1, at);
        text[kept + (got > 0 ? got : 0)] = '\0';
        while ((line = strsep(&rest, "\n")) && rest) {
            struct mapping mapping = parse_line(line, maps);

            // One that another thread extends meanwhile may be listed twice.
            while (listed.count && listed.items[listed.count - 1].end > mapping.start)
                listed.count--;
            ARRAY_PUSH(listed, mapping);
            end = mapping.end;
        }
        kept = strlen(line);
        memmove(text, line, kept);
    }
    replace(maps, 0, got > 0 ? end : UINT64_MAX, listed.items, listed.count);
    ARRAY_FINISH(listed);
}

void maps_refresh(struct maps *maps)
{
    maps_refresh_up_to(maps, UINT64_MAX);
}

const struct mapping *maps_find(const struct maps *maps, uint64_t address)
{
    size_t at = first_after(maps, address);

    if (at >= maps->known.count || maps->known.items[at].start > address)
        return NULL;
    return &maps->known.items[at];
}

const struct mapping *maps_find_code(struct maps *maps, uint64_t address)
{
    const struct mapping *mapping = maps_find(maps, address);

    if (!mapping || !mapping->executable) {
        maps_refresh_up_to(maps, address);
        mapping = maps_find(maps, address);
    }
    return mapping && mapping->executable ? mapping : NULL;
}

void maps_forget(struct maps *maps, uint64_t start, uint64_t end)
{
    replace(maps, start, end, NULL, 0);
}

bool maps_have_code(const struct maps *maps, uint64_t start, uint64_t end)
{
    for (size_t at = first_after(maps, start);
         at < maps->known.count && maps->known.items[at].start < end; at++) {
        if (maps->known.items[at].executable)
            return true;
    }
    return false;
}

bool maps_is_anonymous(const struct maps *maps, uint64_t start, uint64_t end)
{
    for (const struct mapping *mapping; start < end; start = mapping->end) {
        mapping = maps_find(maps, start);
        if (!mapping || mapping->backing != BACKING_ANONYMOUS)
            return false;
    }
    return true;
}

// Joins a mapping to the one below it, as the kernel would, or there could be far more here.
static void join_if_alike(struct maps *maps, size_t at)
{
    if (at == 0 || at >= maps->known.count)
        return;

    struct mapping *upper = &maps->known.items[at], *lower = upper - 1;
    if (lower->end == upper->start && lower->backing == BACKING_ANONYMOUS &&
        upper->backing == BACKING_ANONYMOUS && lower->readable == upper->readable &&
        lower->executable == upper->executable && lower->changeable == upper->changeable) {
        lower->end = upper->end;
        ARRAY_SPLICE(maps->known, at, 1, NULL, 0);
    }
}

void maps_note_anonymous(struct maps *maps, uint64_t start, uint64_t end, int protection)
{
    struct mapping mapping = {
        .start = start,
        .end = end,
        .readable = protection & (PROT_READ | PROT_WRITE),
        .executable = protection & PROT_EXEC,
        .changeable = protection & PROT_WRITE,
        .module = modules_anonymous(maps->modules),
        .offset = start,
    };
    size_t at = replace(maps, start, end, &mapping, 1);

    join_if_alike(maps, at + 1);
    join_if_alike(maps, at);
}
