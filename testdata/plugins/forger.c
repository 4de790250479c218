// A plugin that reports values of the builder's choice: TEXT, COUNT, and GROUP for its one row.
#include <xtrace/counter.h>

#ifndef TEXT
#define TEXT xtrace_name("text")
#endif
#ifndef COUNT
#define COUNT INT64_MAX
#endif
#ifndef GROUP
#define GROUP xtrace_name("group")
#endif

static void finish(void *user, struct xtrace_sheet *sheet)
{
    uint64_t *cells = xtrace_cells(sheet, 0, xtrace_name("row"));

    (void)user;
    cells[0] = TEXT;
    cells[1] = COUNT;
}

static uint64_t group(const char *row)
{
    (void)row;
    return GROUP;
}

static const struct xtrace_column columns[] = {{"label", .kind = XTRACE_TEXT}, {.key = "count"}};
static const struct xtrace_table tables[] = {
    {"rows", .shape = XTRACE_NAMED_ROWS, XTRACE_COLUMNS(columns), .group = group},
};

const struct xtrace_counter xtrace_plugin = {
    XTRACE_COUNTER_VERSION,
    .name = "forger",
    XTRACE_TABLES(tables),
    .finish = finish,
};
