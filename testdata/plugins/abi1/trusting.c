// Built against the headers beside it, which are those of the first release and never change. It
// takes any event that is not an instruction for a write, and keeps its count in a static.
#include <xtrace/counter.h>

static uint64_t calls_of_create;

static const char *create(void **user, const struct xtrace_argument *arguments, size_t count)
{
    return calls_of_create++ ? "its statics are shared" : NULL;
}

static void count(void *user, struct xtrace_sheet *sheet, const struct xtrace_thread *thread,
                  const struct xtrace_event *events, size_t count)
{
    for (size_t i = 0; i < count; i++)
        xtrace_cells(sheet, 0, 0)[events[i].kind != XTRACE_EVENT_INSTRUCTION]++;
}

static const struct xtrace_column columns[] = {{.key = "instructions"}, {.key = "writes"}};
static const struct xtrace_table tables[] = {{.shape = XTRACE_TOTALS, XTRACE_COLUMNS(columns)}};

const struct xtrace_counter xtrace_plugin = {
    XTRACE_COUNTER_VERSION,
    .name = "trusting",
    XTRACE_TABLES(tables),
    .create = create,
    .wants = XTRACE_WANTS(XTRACE_EVENT_INSTRUCTION) | XTRACE_WANTS(XTRACE_EVENT_WRITE),
    .events = count,
};
