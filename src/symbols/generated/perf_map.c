#include "symbols/generated/perf_map.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    LONGEST_LINE = 1 << 16,
    MOST_FAULTS = 1000, // after which the file is taken for no map at all
};

// Takes the blanks after it too.
static bool take_hex(char **text, uint64_t *number)
{
    if (!isxdigit((unsigned char)**text))
        return false;
    errno = 0;
    *number = strtoull(*text, text, 16);

    size_t blanks = strspn(*text, " \t");
    *text += blanks;
    return blanks && !errno;
}

static void read_line(struct perf_map *map, char *line, char *end, uint64_t time)
{
    struct announcement found = {.time = time};

    if (end > line && end[-1] == '\r')
        end--;
    *end = '\0';
    if (line == end)
        return;
    if (take_hex(&line, &found.start) && take_hex(&line, &found.size) && *line &&
        found.start + found.size >= found.start) {
        found.name = line;
        announcements_add(&map->names, found, strlen(line));
    } else {
        map->faults++;
    }
}

// Returns how many of the bytes it is done with. There is room for one more.
static size_t read_lines(struct perf_map *map, char *text, size_t size, uint64_t time, bool is_last)
{
    char *line = text, *end;

    for (; (end = memchr(line, '\n', text + size - line)); line = end + 1) {
        if (!map->is_in_fault)
            read_line(map, line, end, time);
        map->is_in_fault = false;
    }
    if (line != text)
        return line - text;
    if (size == LONGEST_LINE) {
        map->faults++;
        map->is_in_fault = true;
    } else if (!is_last) {
        return 0;
    } else if (!map->is_in_fault) {
        read_line(map, text, text + size, time);
    }
    return size;
}

static size_t read_tail(const struct perf_map *map, int fd, char *tail)
{
    size_t wanted = map->offset < (off_t)sizeof map->tail ? (size_t)map->offset : sizeof map->tail;
    ssize_t got = pread(fd, tail, wanted, map->offset - (off_t)wanted);

    return got > 0 ? got : 0;
}

void perf_map_read(struct perf_map *map, int fd, uint64_t time, bool is_last)
{
    char text[LONGEST_LINE + 1];
    ssize_t got;
    size_t used = 1;

    if (read_tail(map, fd, text) != map->tail_size ||
        memcmp(text, map->tail, map->tail_size) != 0) {
        map->offset = 0;
        map->is_in_fault = false;
    }
    while (used && map->faults < MOST_FAULTS &&
           (got = pread(fd, text, LONGEST_LINE, map->offset)) > 0) {
        used = read_lines(map, text, got, time, is_last);
        map->offset += (off_t)used;
    }
    map->tail_size = read_tail(map, fd, map->tail);
}
