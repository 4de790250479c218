// opcodes: executions by mnemonic and by extension of the instruction set.
#include <stdlib.h>

#include "counters/built_in.h"
#include "util/alloc.h"
#include "util/map.h"

enum { EXTENSIONS, MNEMONICS };

// The state is a map from a name's address to its row, which saves looking the text up.
static const char *create(void **user, const struct xtrace_argument *arguments, size_t count)
{
    (void)arguments, (void)count;
    *user = xcalloc(1, sizeof(struct map));
    return NULL;
}

static void destroy(void *user)
{
    struct map *rows = user;

    map_finish_and_free(rows);
    free(rows);
}

static uint64_t row_of(struct map *rows, const char *name)
{
    uint64_t *row = map_get(rows, (uintptr_t)name);

    if (!row) {
        row = xmemdup(&(uint64_t){xtrace_name(name)}, sizeof *row);
        map_put(rows, (uintptr_t)name, row);
    }
    return *row;
}

static void count_tally(void *user, struct xtrace_sheet *sheet, const struct xtrace_tally *tally)
{
    const struct xtrace_op *op = tally->insn->op;

    if (!tally->executions)
        return;
    *xtrace_cells(sheet, EXTENSIONS, row_of(user, op->extension)) += tally->executions;
    *xtrace_cells(sheet, MNEMONICS, row_of(user, op->mnemonic)) += tally->executions;
}

static const struct xtrace_column columns[] = {
    {.key = "instructions", .flags = XTRACE_SHARE | XTRACE_RANKS},
};

static const struct xtrace_table tables[] = {
    [EXTENSIONS] = {"extensions", "extension", XTRACE_NAMED_ROWS, XTRACE_COLUMNS(columns)},
    [MNEMONICS] = {"mnemonics", "mnemonic", XTRACE_NAMED_ROWS, XTRACE_COLUMNS(columns)},
};

const struct xtrace_counter opcodes_counter = {
    XTRACE_COUNTER_VERSION, .name = "opcodes",          .summary = "the instruction mix",
    XTRACE_TABLES(tables),  .create = create,           .destroy = destroy,
    .tally = count_tally,   .wants = XTRACE_WANTS_SUMS,
};
