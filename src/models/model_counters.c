#include "models/model_counters.h"

#include "models/conventions.h"

enum { FETCHES, FETCH_L1, FETCH_LL, READS, READ_L1, READ_LL, WRITES, WRITE_L1, WRITE_LL, CYCLES };
enum { CONDITIONAL, CONDITIONAL_MISSES, INDIRECT, INDIRECT_MISSES };

// What an access costs in all, by where it is found.
enum { L1_CYCLES = 1, LL_CYCLES = 5, MEMORY_CYCLES = 35 };

static void count_accesses(void *user, struct xtrace_sheet *sheet, const struct xtrace_tally *tally)
{
    const struct model_settings *settings = user;
    const struct xtrace_op *op = tally->insn->op;
    uint64_t *cells = xtrace_cells(sheet, 0, 0), reads = 0, writes = 0;

    for (unsigned i = 0; i < op->memory_count; i++) {
        struct operand_uses uses = convention_uses(settings->convention, op, i);
        uint64_t times = op->memory[i].lanes ? tally->lanes
                         : op->repeats       ? tally->rounds
                                             : tally->executions;

        reads += times * uses.reads;
        writes += times * uses.writes;
    }
    cells[FETCHES] += tally->executions;
    cells[READS] += reads;
    cells[WRITES] += writes;
    cells[CYCLES] += L1_CYCLES * (tally->executions + reads + writes);
}

static void count_branches(void *user, struct xtrace_sheet *sheet, const struct xtrace_tally *tally)
{
    const struct model_settings *settings = user;
    uint64_t *cells = xtrace_cells(sheet, 0, 0);

    cells[CONDITIONAL] += convention_conditionals(settings->convention, tally);
    if (op_needs_target_prediction(tally->insn->op))
        cells[INDIRECT] += tally->executions;
}

// `accesses` is the first of three cells, and `misses` the first of two counts.
static void add_cache_misses(uint64_t *cells, unsigned accesses, const uint64_t *misses)
{
    cells[accesses + 1] += misses[0];
    cells[accesses + 2] += misses[1];
    cells[CYCLES] += (LL_CYCLES - L1_CYCLES) * misses[0] + (MEMORY_CYCLES - LL_CYCLES) * misses[1];
}

void model_counter_add_misses(const struct xtrace_counter *counter, struct xtrace_sheet *sheet,
                              const struct misses *misses)
{
    if (!counter_is_model(counter))
        return;

    uint64_t *cells = xtrace_cells(sheet, 0, 0);
    if (counter == &cache_sim_counter) {
        add_cache_misses(cells, FETCHES, &misses->of[MISS_FETCH]);
        add_cache_misses(cells, READS, &misses->of[MISS_READ]);
        add_cache_misses(cells, WRITES, &misses->of[MISS_WRITE]);
    } else {
        cells[CONDITIONAL_MISSES] += misses->of[MISS_DIRECTION];
        cells[INDIRECT_MISSES] += misses->of[MISS_TARGET];
    }
}

// Cachegrind's names are short enough to head the columns of a breakdown, and well known.
#define MISS_COLUMN(json_key, text, name)                                                \
    {                                                                                    \
        json_key, text, .flags = XTRACE_OF_PREVIOUS, .headline = (name), .event = (name) \
    }

static const struct xtrace_column cache_columns[] = {
    [FETCHES] = {"fetches", "instruction fetches"},
    [FETCH_L1] = MISS_COLUMN("fetch_l1_misses", "  that miss I1", "I1mr"),
    [FETCH_LL] = MISS_COLUMN("fetch_ll_misses", "  that miss LL too", "ILmr"),
    [READS] = {"reads", .headline = "mem reads", .event = "Dr"},
    [READ_L1] = MISS_COLUMN("read_l1_misses", "  that miss D1", "D1mr"),
    [READ_LL] = MISS_COLUMN("read_ll_misses", "  that miss LL too", "DLmr"),
    [WRITES] = {"writes", .headline = "mem writes", .event = "Dw"},
    [WRITE_L1] = MISS_COLUMN("write_l1_misses", "  that miss D1", "D1mw"),
    [WRITE_LL] = MISS_COLUMN("write_ll_misses", "  that miss LL too", "DLmw"),
    [CYCLES] = {"cycles", "estimated cycles", .headline = "cycles", .event = "Cycles"},
};

static const struct xtrace_column branch_columns[] = {
    [CONDITIONAL] = {"conditional", .headline = "Bc", .event = "Bc"},
    [CONDITIONAL_MISSES] = MISS_COLUMN("conditional_misses", "  mispredicted", "Bcm"),
    [INDIRECT] = {"indirect", .headline = "Bi", .event = "Bi"},
    [INDIRECT_MISSES] = MISS_COLUMN("indirect_misses", "  mispredicted", "Bim"),
};

static const struct xtrace_table cache_tables[] = {
    {.shape = XTRACE_TOTALS, XTRACE_COLUMNS(cache_columns)}};
static const struct xtrace_table branch_tables[] = {
    {.shape = XTRACE_TOTALS, XTRACE_COLUMNS(branch_columns)}};

const struct xtrace_counter cache_sim_counter = {
    XTRACE_COUNTER_VERSION,
    .name = "cache_sim",
    .summary = "misses in a model of the caches",
    XTRACE_TABLES(cache_tables),
    .tally = count_accesses,
    .wants = XTRACE_WANTS_SUMS,
};

const struct xtrace_counter branch_sim_counter = {
    XTRACE_COUNTER_VERSION,
    .name = "branch_sim",
    .summary = "misses in a model of the branch predictors",
    XTRACE_TABLES(branch_tables),
    .tally = count_branches,
    .wants = XTRACE_WANTS_SUMS,
};
