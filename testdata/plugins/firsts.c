// How many instructions ran at all, and the most that one tally stood for.
#include <xtrace/counter.h>

#ifndef WANTS
#define WANTS 0
#endif

enum { DISTINCT, MOST_AT_ONCE };

static void count(void *user, struct xtrace_sheet *sheet, const struct xtrace_tally *tally)
{
    uint64_t *cells = xtrace_cells(sheet, 0, 0);

    (void)user;
    cells[DISTINCT] += tally->firsts;
    if (tally->firsts > cells[MOST_AT_ONCE])
        cells[MOST_AT_ONCE] = tally->firsts;
}

static const struct xtrace_column columns[] = {
    [DISTINCT] = {.key = "distinct"},
    [MOST_AT_ONCE] = {.key = "most_at_once", .kind = XTRACE_MAXIMUM},
};

static const struct xtrace_table tables[] = {{.shape = XTRACE_TOTALS, XTRACE_COLUMNS(columns)}};

const struct xtrace_counter xtrace_plugin = {
    XTRACE_COUNTER_VERSION, .name = "firsts", XTRACE_TABLES(tables), .tally = count, .wants = WANTS,
};
