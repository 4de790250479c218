#include "target/maps.h"

#include <fcntl.h>
#include <string.h>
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
    struct listing listing = {.tid = earlier->tid,
                              .start = mapping->start,
                              .end = mapping->end,
                              .device = makedev(major, minor),
                              .inode = inode,
                              .path = rest + strspn(rest, " ")};

    mapping->module = modules_find(&listing, before && before->executable ? before->module : NULL);
    mapping->offset = mapping->module == &anonymous_module ? mapping->start : offset;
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

bool maps_init(struct maps *maps, pid_t tid)
{
    *maps = (struct maps){.fd = procfs_open(tid, "maps", O_RDONLY), .tid = tid};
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

static char *read_whole(int fd)
{
    size_t size = 0, capacity = 16384;
    char *text = xreallocarray(NULL, capacity, 1);

    for (ssize_t got; (got = pread(fd, text + size, capacity - size - 1, (off_t)size)) > 0;) {
        size += got;
        if (2 * size > capacity)
            text = xreallocarray(text, capacity *= 2, 1);
    }
    text[size] = '\0';
    return text;
}

void maps_refresh(struct maps *maps)
{
    char *text = read_whole(maps->fd), *rest = text;
    struct maps earlier = *maps;

    maps->known.items = NULL;
    maps->known.count = maps->known.capacity = 0;
    for (char *line; (line = strsep(&rest, "\n")) && rest;)
        ARRAY_PUSH(maps->known, parse_line(line, &earlier));
    ARRAY_FINISH(earlier.known);
    free(text);
}

// The index of the first mapping that ends after the address.
static size_t first_after(const struct maps *maps, uint64_t address)
{
    return sorted_count_up_to(SORTED_BY(maps->known, end), address);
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
        maps_refresh(maps);
        mapping = maps_find(maps, address);
    }
    return mapping && mapping->executable ? mapping : NULL;
}

void maps_forget(struct maps *maps, uint64_t start, uint64_t end)
{
    for (size_t at = first_after(maps, start);
         at < maps->known.count && maps->known.items[at].start < end; at++)
        maps->known.items[at].executable = false;
}
