// Adds up the values of reads and writes of SIZE bytes.
#include <string.h>

#include <xtrace/counter.h>

#ifndef SIZE
#define SIZE 8
#endif

enum { READ, WRITTEN };

static void take(void *user, struct xtrace_sheet *sheet, const struct xtrace_thread *thread,
                 const struct xtrace_event *events, size_t count)
{
    uint64_t *sums = xtrace_cells(sheet, 0, 0);

    for (const struct xtrace_event *event = events; event < events + count; event++) {
        uint64_t value = 0;

        if (event->kind == XTRACE_EVENT_DATA && event->size == SIZE) {
            memcpy(&value, event->bytes, SIZE);
            sums[event[-1].kind == XTRACE_EVENT_READ ? READ : WRITTEN] += value;
        }
    }
}

static const struct xtrace_column columns[] = {{.key = "read"}, {.key = "written"}};
static const struct xtrace_table tables[] = {{.shape = XTRACE_TOTALS, XTRACE_COLUMNS(columns)}};

const struct xtrace_counter xtrace_plugin = {
    XTRACE_COUNTER_VERSION,       .name = "sums", XTRACE_TABLES(tables),
    .wants = XTRACE_WANTS_VALUES, .events = take,
};
