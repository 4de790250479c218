// regcount: how often each register is read and written.
#include <stdio.h>
#include <string.h>

#include "counters/built_in.h"
#include "util/array.h"

enum { TOTALS, REGISTERS };
enum { READS, WRITES, LOADS, STORES };
enum { STATIC_READS = WRITES + 1, STATIC_WRITES };

struct regcount {
    uint64_t rows[UINT8_MAX + 1]; // by register; 0 until it is first seen
    bool carries_data[UINT8_MAX + 1];
};

static uint64_t family_row(const struct xtrace_register *reg)
{
    char title[32];

    switch (reg->kind) {
    case XTRACE_REGISTER_GENERAL:
        snprintf(title, sizeof title, "%s family", xtrace_register(reg->family)->name);
        return xtrace_name(title);
    case XTRACE_REGISTER_VECTOR:
        return xtrace_name("SIMD");
    case XTRACE_REGISTER_MASK:
        return xtrace_name("masks");
    case XTRACE_REGISTER_X87:
        return xtrace_name("x87 and MMX");
    case XTRACE_REGISTER_SEGMENT:
        return xtrace_name("segments");
    default:
        return 0;
    }
}

static uint64_t group(const char *row)
{
    for (int number = 0; number <= UINT8_MAX; number++) {
        const struct xtrace_register *reg = xtrace_register(number);

        if (reg && strcmp(reg->name, row) == 0)
            return family_row(reg);
    }
    return 0;
}

static const char *create(void **user, const struct xtrace_argument *arguments, size_t count)
{
    (void)arguments, (void)count;
    *user = xcalloc(1, sizeof(struct regcount));
    return NULL;
}

static uint64_t *cells_of(struct regcount *state, struct xtrace_sheet *sheet, xtrace_reg number)
{
    if (!state->rows[number]) {
        const struct xtrace_register *reg = xtrace_register(number);

        state->rows[number] = xtrace_name(reg->name);
        state->carries_data[number] =
            reg->kind != XTRACE_REGISTER_IP && reg->kind != XTRACE_REGISTER_FLAGS;
    }
    return xtrace_cells(sheet, REGISTERS, state->rows[number]);
}

static bool is_data(const struct regcount *state, const struct xtrace_op *op, xtrace_reg reg)
{
    for (unsigned i = 0; i < op->memory_count; i++) {
        if (reg == op->memory[i].base || reg == op->memory[i].index || reg == op->memory[i].segment)
            return false;
    }
    return state->carries_data[reg];
}

static void count_tally(void *user, struct xtrace_sheet *sheet, const struct xtrace_tally *tally)
{
    const struct xtrace_op *op = tally->insn->op;
    uint64_t executions = tally->executions;
    bool loads = false, stores = false;

    if (!executions)
        return;

    uint64_t *totals = xtrace_cells(sheet, TOTALS, 0);
    totals[READS] += executions * op->read_count;
    totals[WRITES] += executions * op->write_count;
    totals[STATIC_READS] += tally->firsts * op->read_count;
    totals[STATIC_WRITES] += tally->firsts * op->write_count;

    for (unsigned i = 0; i < op->memory_count; i++) {
        loads |= op->memory[i].read;
        stores |= op->memory[i].written;
    }
    for (unsigned i = 0; i < op->read_count; i++) {
        uint64_t *cells = cells_of(user, sheet, op->reads[i]);

        cells[READS] += executions;
        if (stores && is_data(user, op, op->reads[i]))
            cells[STORES] += executions;
    }
    for (unsigned i = 0; i < op->write_count; i++) {
        uint64_t *cells = cells_of(user, sheet, op->writes[i]);

        cells[WRITES] += executions;
        if (loads && is_data(user, op, op->writes[i]))
            cells[LOADS] += executions;
    }
}

static const struct xtrace_column total_columns[] = {
    [READS] = {.key = "reads", .headline = "reg reads", .event = "Rr"},
    [WRITES] = {.key = "writes", .headline = "reg writes", .event = "Rw"},
    [STATIC_READS] = {.key = "static_reads", .flags = XTRACE_UNLISTED},
    [STATIC_WRITES] = {.key = "static_writes", .flags = XTRACE_UNLISTED},
};

static const struct xtrace_column register_columns[] = {
    [READS] = {.key = "reads", .flags = XTRACE_SHARE | XTRACE_RANKS},
    [WRITES] = {.key = "writes", .flags = XTRACE_SHARE | XTRACE_RANKS},
    [LOADS] = {.key = "loads"},
    [STORES] = {.key = "stores"},
};

static const struct xtrace_table tables[] = {
    [TOTALS] = {.shape = XTRACE_TOTALS, XTRACE_COLUMNS(total_columns)},
    [REGISTERS] =
        {
            .key = "registers",
            .title = "register",
            .shape = XTRACE_NAMED_ROWS,
            XTRACE_COLUMNS(register_columns),
            .group = group,
        },
};

const struct xtrace_counter regcount_counter = {
    XTRACE_COUNTER_VERSION, .name = "regcount",         .summary = "register reads and writes",
    XTRACE_TABLES(tables),  .create = create,           .destroy = free,
    .tally = count_tally,   .wants = XTRACE_WANTS_SUMS,
};
