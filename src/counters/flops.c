// flops: floating-point operations by precision and vector width.
#include "counters/built_in.h"

enum { TOTALS, BY_PRECISION, BY_WIDTH };
enum { FLOPS, INSTRUCTIONS, ACTIVE };

static void add(uint64_t *cells, const struct xtrace_tally *tally)
{
    const struct xtrace_op *op = tally->insn->op;
    uint64_t all = tally->executions * op->flops.operations;

    cells[FLOPS] += all;
    cells[ACTIVE] +=
        op->mask.lanes ? tally->active_lanes * op->flops.operations / op->mask.lanes : all;
    cells[INSTRUCTIONS] += tally->executions;
}

static void count_tally(void *user, struct xtrace_sheet *sheet, const struct xtrace_tally *tally)
{
    const struct xtrace_flops *flops = &tally->insn->op->flops;

    (void)user;
    if (!flops->operations)
        return;

    unsigned width = flops->width ? __builtin_ctz(flops->width / 32) : 0;
    add(xtrace_cells(sheet, TOTALS, 0), tally);
    add(xtrace_cells(sheet, BY_PRECISION, flops->precision - XTRACE_HALF), tally);
    add(xtrace_cells(sheet, BY_WIDTH, width), tally);
}

static const struct xtrace_column total_columns[] = {
    [FLOPS] = {.key = "total", .title = "FLOPs", .headline = "FLOPs", .event = "Fp"},
    [INSTRUCTIONS] = {.key = "instructions"},
    [ACTIVE] = {.key = "active", .title = "in active lanes"},
};

static const struct xtrace_column columns[] = {
    [FLOPS] = {.key = "flops", .title = "FLOPs", .flags = XTRACE_SHARE | XTRACE_RANKS},
    [INSTRUCTIONS] = {.key = "instructions"},
    [ACTIVE] = {.key = "active", .title = "in active lanes"},
};

// In the order of enum xtrace_precision.
static const struct xtrace_row precisions[] = {
    {.key = "half"},
    {.key = "single"},
    {.key = "double"},
    {.key = "extended", .title = "extended (x87)"},
};

static const struct xtrace_row widths[] = {
    {.key = "scalar"},
    {.key = "64", .title = "64 bits"},
    {.key = "128", .title = "128 bits"},
    {.key = "256", .title = "256 bits"},
    {.key = "512", .title = "512 bits"},
};

static const struct xtrace_table tables[] = {
    [TOTALS] = {.shape = XTRACE_TOTALS, XTRACE_COLUMNS(total_columns)},
    [BY_PRECISION] = {"by_precision", "precision", XTRACE_FIXED_ROWS, XTRACE_COLUMNS(columns),
                      XTRACE_ROWS(precisions)},
    [BY_WIDTH] = {"by_width", "width", XTRACE_FIXED_ROWS, XTRACE_COLUMNS(columns),
                  XTRACE_ROWS(widths)},
};

static const struct xtrace_ratio ratios[] = {
    {"per_byte",
     "FLOPs per byte",
     "flops.total",
     {"memaccess.bytes_read", "memaccess.bytes_written"}},
};

const struct xtrace_counter flops_counter = {
    XTRACE_COUNTER_VERSION,     .name = "flops",       .summary = "floating-point operations",
    XTRACE_TABLES(tables),      XTRACE_RATIOS(ratios), .tally = count_tally,
    .wants = XTRACE_WANTS_SUMS,
};
