// memaccess: reads and writes of memory, in all and by size.
#include <stdio.h>

#include "counters/built_in.h"
#include "util/array.h"
#include <stdlib.h>

enum { TOTALS, BY_SIZE };
enum {
    READS,
    WRITES,
    BYTES_READ,
    BYTES_WRITTEN,
    READ2,
    READ_WRITE,
    PREFETCHES,
    REP_ROUNDS,
    ACTIVE_READS,
    ACTIVE_WRITES,
    ACTIVE_BYTES_READ,
    ACTIVE_BYTES_WRITTEN,
};

// The names of rows, by size. Only the likes of xsave move more bytes.
struct size_names {
    uint64_t usual[64 + 1];
};

static const char *create(void **user, const struct xtrace_argument *arguments, size_t count)
{
    (void)arguments, (void)count;
    *user = calloc(1, sizeof(struct size_names));
    return *user ? NULL : "out of memory";
}

static uint64_t size_row(struct size_names *names, uint32_t size)
{
    char name[16];

    if (size < COUNT_OF(names->usual) && names->usual[size])
        return names->usual[size];
    snprintf(name, sizeof name, "%u", size);

    uint64_t row = xtrace_name(name);
    if (size < COUNT_OF(names->usual))
        names->usual[size] = row;
    return row;
}

static void count_operand(struct size_names *names, struct xtrace_sheet *sheet, uint64_t *totals,
                          const struct xtrace_memory_operand *operand, uint64_t accesses)
{
    if (operand->prefetch)
        totals[PREFETCHES] += accesses;
    if (!accesses || !(operand->read || operand->written))
        return;

    uint64_t *sized = xtrace_cells(sheet, BY_SIZE, size_row(names, operand->size));
    if (operand->read) {
        sized[READS] += accesses;
        totals[READS] += accesses;
        totals[BYTES_READ] += accesses * operand->size;
    }
    if (operand->written) {
        sized[WRITES] += accesses;
        totals[WRITES] += accesses;
        totals[BYTES_WRITTEN] += accesses * operand->size;
    }
}

// What masks let through, of an operand that counts as `accesses` without regard to them.
static void count_active(uint64_t *totals, const struct xtrace_tally *tally,
                         const struct xtrace_memory_operand *operand, uint64_t accesses)
{
    const struct xtrace_mask *mask = &tally->insn->op->mask;
    uint32_t size = operand->size;

    if (mask->access == XTRACE_ACCESS_SHARED) {
        accesses -= tally->empty_masks;
    } else if (mask->access != XTRACE_ACCESS_WHOLE) {
        accesses = tally->active_lanes;
        size /= mask->lanes;
    }
    totals[ACTIVE_READS] += operand->read * accesses;
    totals[ACTIVE_WRITES] += operand->written * accesses;
    totals[ACTIVE_BYTES_READ] += operand->read * accesses * size;
    totals[ACTIVE_BYTES_WRITTEN] += operand->written * accesses * size;
}

static void count_tally(void *user, struct xtrace_sheet *sheet, const struct xtrace_tally *tally)
{
    const struct xtrace_op *op = tally->insn->op;
    unsigned read = 0, written = 0;

    if (!op->memory_count)
        return;

    uint64_t *totals = xtrace_cells(sheet, TOTALS, 0);
    uint64_t times = op->repeats ? tally->rounds : tally->executions;
    for (unsigned i = 0; i < op->memory_count; i++) {
        uint64_t accesses = op->memory[i].lanes ? tally->lanes : times;

        count_operand(user, sheet, totals, &op->memory[i], accesses);
        count_active(totals, tally, &op->memory[i], accesses);
        read += op->memory[i].read;
        written += op->memory[i].written;
    }
    totals[REP_ROUNDS] += tally->rounds;
    if (read >= 2)
        totals[READ2] += tally->executions - tally->idle;
    if (read && written)
        totals[READ_WRITE] += tally->executions - tally->idle;
}

static const struct xtrace_column total_columns[] = {
    [READS] = {.key = "reads", .headline = "mem reads", .event = "Dr"},
    [WRITES] = {.key = "writes", .headline = "mem writes", .event = "Dw"},
    [BYTES_READ] = {.key = "bytes_read", .title = "bytes read"},
    [BYTES_WRITTEN] = {.key = "bytes_written", .title = "bytes written"},
    [READ2] = {.key = "read2", .title = "with two reads"},
    [READ_WRITE] = {.key = "read_write", .title = "with read and write"},
    [PREFETCHES] = {.key = "prefetches"},
    [REP_ROUNDS] = {.key = "rep_rounds", .title = "rep rounds"},
    [ACTIVE_READS] = {.key = "active_reads", .title = "active reads"},
    [ACTIVE_WRITES] = {.key = "active_writes", .title = "active writes"},
    [ACTIVE_BYTES_READ] = {.key = "active_bytes_read", .title = "active bytes read"},
    [ACTIVE_BYTES_WRITTEN] = {.key = "active_bytes_written", .title = "active bytes written"},
};

static const struct xtrace_column size_columns[] = {
    [READS] = {.key = "reads", .flags = XTRACE_SHARE | XTRACE_RANKS},
    [WRITES] = {.key = "writes", .flags = XTRACE_SHARE | XTRACE_RANKS},
};

static const struct xtrace_table tables[] = {
    [TOTALS] = {.shape = XTRACE_TOTALS, XTRACE_COLUMNS(total_columns)},
    [BY_SIZE] =
        {
            .key = "by_size",
            .title = "size in bytes",
            .shape = XTRACE_NAMED_ROWS,
            XTRACE_COLUMNS(size_columns),
        },
};

const struct xtrace_counter memaccess_counter = {
    XTRACE_COUNTER_VERSION, .name = "memaccess",        .summary = "memory reads and writes",
    XTRACE_TABLES(tables),  .create = create,           .destroy = free,
    .tally = count_tally,   .wants = XTRACE_WANTS_SUMS,
};
