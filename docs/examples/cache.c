// A plugin on events: one write-allocate LRU data cache of 64-byte lines, which all threads share.
// An access that straddles two lines counts twice.
//
//     cc -shared -fPIC -O2 $(pkg-config --cflags xtrace) -o cache.so cache.c
//     xtrace --plugin=cache.so,sets=64,ways=8 --by=function ls
#include <stdlib.h>
#include <string.h>

#include <xtrace/counter.h>

enum { LINE_BYTES = 64, LARGEST_ARGUMENT = 1 << 20 };
enum { TOTAL, READS, WRITES };
enum { ACCESSES, MISSES };

struct cache {
    uint64_t sets, ways;
    uint64_t lines[]; // set after set, the most recently used first; 0 is empty
};

static const char *create(void **user, const struct xtrace_argument *arguments, size_t count)
{
    uint64_t sets = 64, ways = 8;

    for (size_t i = 0; i < count; i++) {
        char *end;
        uint64_t value = strtoull(arguments[i].value, &end, 10);

        if (strcmp(arguments[i].key, "sets") == 0)
            sets = value;
        else if (strcmp(arguments[i].key, "ways") == 0)
            ways = value;
        else
            return "the arguments are sets and ways";
        if (*end || !value || value > LARGEST_ARGUMENT)
            return "sets and ways are numbers from 1 to 1048576";
    }

    struct cache *cache = calloc(1, sizeof *cache + sets * ways * sizeof cache->lines[0]);
    if (!cache)
        return "no memory for a cache of that size";
    *cache = (struct cache){sets, ways};
    *user = cache;
    return NULL;
}

// Moves the line to the front of its set, and says whether it had to be fetched.
static bool misses(struct cache *cache, uint64_t line)
{
    uint64_t *set = cache->lines + line % cache->sets * cache->ways;
    uint64_t way = 0;

    while (way + 1 < cache->ways && set[way] != line)
        way++;

    bool missed = set[way] != line;
    memmove(set + 1, set, way * sizeof *set);
    set[0] = line;
    return missed;
}

static void simulate(void *user, struct xtrace_sheet *sheet, const struct xtrace_thread *thread,
                     const struct xtrace_event *events, size_t count)
{
    uint64_t *total = xtrace_cells(sheet, 0, TOTAL);

    (void)thread;
    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (event->kind != XTRACE_EVENT_READ && event->kind != XTRACE_EVENT_WRITE)
            continue;

        uint64_t *part = xtrace_cells(sheet, 0, event->kind == XTRACE_EVENT_READ ? READS : WRITES);
        uint64_t last = (event->address + event->size - 1) / LINE_BYTES;
        for (uint64_t line = event->address / LINE_BYTES; line <= last; line++) {
            bool missed = misses(user, line);

            total[ACCESSES]++;
            part[ACCESSES]++;
            total[MISSES] += missed;
            part[MISSES] += missed;
        }
    }
}

static const struct xtrace_column columns[] = {
    [ACCESSES] = {.key = "accesses"},
    [MISSES] = {.key = "misses", .flags = XTRACE_OF_PREVIOUS, .headline = "misses", .event = "Dm"},
};

static const struct xtrace_row rows[] = {
    [TOTAL] = {.key = "total"},
    [READS] = {.key = "reads", .depth = 1},
    [WRITES] = {.key = "writes", .depth = 1},
};

static const struct xtrace_table tables[] = {
    {.shape = XTRACE_FIXED_ROWS, XTRACE_COLUMNS(columns), XTRACE_ROWS(rows)},
};

const struct xtrace_counter xtrace_plugin = {
    XTRACE_COUNTER_VERSION,
    .name = "cache",
    .summary = "a simulated data cache",
    XTRACE_TABLES(tables),
    .create = create,
    .destroy = free,
    .wants = XTRACE_WANTS(XTRACE_EVENT_READ) | XTRACE_WANTS(XTRACE_EVENT_WRITE),
    .events = simulate,
};
