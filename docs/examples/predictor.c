// A plugin on branches alone: a gshare predictor of conditional branches, which all threads share.
//
//     cc -shared -fPIC -O2 $(pkg-config --cflags xtrace) -o predictor.so predictor.c
//     xtrace --plugin=predictor.so,bits=10 --plugin=predictor.so,bits=14 ls
#include <stdlib.h>
#include <string.h>

#include <xtrace/counter.h>

enum { DEFAULT_BITS = 14, MOST_BITS = 28, SURELY_TAKEN = 3 };
enum { BRANCHES, MISSES };

struct predictor {
    uint64_t mask;
    uint64_t history;   // the latest outcome is the lowest bit
    uint8_t counters[]; // from 0 to 3; the upper two predict a taken branch
};

static const char *create(void **user, const struct xtrace_argument *arguments, size_t count)
{
    unsigned long bits = DEFAULT_BITS;

    for (size_t i = 0; i < count; i++) {
        char *end;

        bits = strtoul(arguments[i].value, &end, 10);
        if (strcmp(arguments[i].key, "bits") != 0 || *end || bits > MOST_BITS)
            return "the one argument is bits, a number from 0 to 28";
    }

    struct predictor *predictor = calloc(1, sizeof *predictor + ((size_t)1 << bits));
    if (!predictor)
        return "no memory for a table of that size";
    predictor->mask = ((uint64_t)1 << bits) - 1;
    *user = predictor;
    return NULL;
}

static void predict(void *user, struct xtrace_sheet *sheet, const struct xtrace_thread *thread,
                    const struct xtrace_event *events, size_t count)
{
    struct predictor *predictor = user;
    uint64_t mask = predictor->mask, history = predictor->history, branches = 0, misses = 0;

    (void)thread;
    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (!event->insn->op->conditional)
            continue;

        uint8_t *counter = &predictor->counters[(event->insn->address ^ history) & mask];
        if (*counter != event->taken * SURELY_TAKEN) {
            misses += *counter / 2 != event->taken;
            *counter += event->taken ? 1 : -1;
        }
        history = 2 * history + event->taken;
        branches++;
    }
    predictor->history = history;

    uint64_t *cells = xtrace_cells(sheet, 0, 0);
    cells[BRANCHES] += branches;
    cells[MISSES] += misses;
}

static const struct xtrace_column columns[] = {
    [BRANCHES] = {.key = "branches"},
    [MISSES] = {.key = "misses", .headline = "mispredicted", .event = "Pm"},
};

static const struct xtrace_table tables[] = {{.shape = XTRACE_TOTALS, XTRACE_COLUMNS(columns)}};

static const struct xtrace_ratio ratios[] = {
    {"miss_rate", "misses a branch", "plugins.predictor.misses", {"plugins.predictor.branches"}},
};

const struct xtrace_counter xtrace_plugin = {
    XTRACE_COUNTER_VERSION,
    .name = "predictor",
    .summary = "a simulated branch predictor",
    XTRACE_TABLES(tables),
    XTRACE_RATIOS(ratios),
    .create = create,
    .destroy = free,
    .wants = XTRACE_WANTS(XTRACE_EVENT_BRANCH),
    .events = predict,
};
