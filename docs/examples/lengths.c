// A plugin on tallies: how long the executed instructions are. It costs the program no time.
//
//     cc -shared -fPIC -O2 $(pkg-config --cflags xtrace) -o lengths.so lengths.c
//     xtrace --plugin=lengths.so ls
#include <stdio.h>

#include <xtrace/counter.h>

enum { TOTALS, BY_LENGTH };

static void count(void *user, struct xtrace_sheet *sheet, const struct xtrace_tally *tally)
{
    static uint64_t rows[XTRACE_MAX_LENGTH + 1];
    unsigned length = tally->insn->op->length;

    (void)user;
    if (!rows[length]) {
        char name[4];

        snprintf(name, sizeof name, "%u", length);
        rows[length] = xtrace_name(name);
    }
    *xtrace_cells(sheet, TOTALS, 0) += tally->executions * length;
    *xtrace_cells(sheet, BY_LENGTH, rows[length]) += tally->executions;
}

static const struct xtrace_column bytes[] = {
    {.key = "bytes", .headline = "code bytes", .event = "Ib"},
};

static const struct xtrace_column instructions[] = {
    {.key = "instructions", .flags = XTRACE_SHARE | XTRACE_RANKS},
};

static const struct xtrace_table tables[] = {
    [TOTALS] = {.shape = XTRACE_TOTALS, XTRACE_COLUMNS(bytes)},
    [BY_LENGTH] = {"by_length", "length", XTRACE_NAMED_ROWS, XTRACE_COLUMNS(instructions)},
};

static const struct xtrace_ratio ratios[] = {
    {"mean", "mean length", "plugins.lengths.bytes", {"instructions"}},
};

const struct xtrace_counter xtrace_plugin = {
    XTRACE_COUNTER_VERSION,     .name = "lengths",     .summary = "bytes of executed code",
    XTRACE_TABLES(tables),      XTRACE_RATIOS(ratios), .tally = count,
    .wants = XTRACE_WANTS_SUMS,
};
