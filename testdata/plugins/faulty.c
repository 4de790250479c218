// A plugin that, after some events, goes wrong in the way that its argument `by` names.
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include <xtrace/counter.h>

static char way[16];
static size_t seen;

static const char *create(void **user, const struct xtrace_argument *arguments, size_t count)
{
    (void)user;
    strncpy(way, count ? arguments->value : "", sizeof way - 1);
    return NULL;
}

static size_t recurse(const volatile char *outer)
{
    volatile char frame[256] = {*outer};

    return seen ? recurse(frame) + frame[1] : 0;
}

static void events(void *user, struct xtrace_sheet *sheet, const struct xtrace_thread *thread,
                   const struct xtrace_event *list, size_t count)
{
    (void)thread, (void)list;
    if ((seen += count) < 5000)
        return;
    assert(strcmp(way, "assertion") != 0);
    if (!strcmp(way, "exit"))
        exit(0);
    if (!strcmp(way, "row"))
        xtrace_cells(sheet, 0, 7);
    if (!strcmp(way, "recursion"))
        seen = recurse(way);
    *(volatile int *)user = 1;
}

static const struct xtrace_column columns[] = {{.key = "n"}};
static const struct xtrace_table tables[] = {{.shape = XTRACE_TOTALS, XTRACE_COLUMNS(columns)}};

const struct xtrace_counter xtrace_plugin = {
    XTRACE_COUNTER_VERSION,
    .name = "faulty",
    XTRACE_TABLES(tables),
    .create = create,
    .wants = XTRACE_WANTS(XTRACE_EVENT_INSTRUCTION),
    .events = events,
};
