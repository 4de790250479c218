// jumpmix: control transfers by class, and how many were taken.
#include "counters/built_in.h"

enum { SEEN, TAKEN };
enum { TOTAL, CALL, INDIRECT_CALL, BRANCH, CONDITIONAL, INDIRECT_BRANCH, SYSCALL, RETURN };

static void add(struct xtrace_sheet *sheet, unsigned row, const struct xtrace_tally *tally)
{
    uint64_t *cells = xtrace_cells(sheet, 0, row);

    cells[SEEN] += tally->executions;
    cells[TAKEN] += tally->taken;
}

static void count_tally(void *user, struct xtrace_sheet *sheet, const struct xtrace_tally *tally)
{
    static const uint8_t row_of[] = {
        [XTRACE_CALL] = CALL,       [XTRACE_INDIRECT_CALL] = INDIRECT_CALL,
        [XTRACE_BRANCH] = BRANCH,   [XTRACE_INDIRECT_BRANCH] = INDIRECT_BRANCH,
        [XTRACE_SYSCALL] = SYSCALL, [XTRACE_RETURN] = RETURN,
    };
    const struct xtrace_op *op = tally->insn->op;

    (void)user;
    if (op->branch == XTRACE_NO_BRANCH)
        return;
    add(sheet, TOTAL, tally);
    add(sheet, row_of[op->branch], tally);
    if (op->branch == XTRACE_BRANCH && op->conditional)
        add(sheet, CONDITIONAL, tally);
}

static const struct xtrace_column columns[] = {
    [SEEN] =
        {
            .key = "seen",
            .flags = XTRACE_SHARE | XTRACE_RANKS,
            .headline = "branches",
            .event = "Br",
        },
    [TAKEN] = {.key = "taken", .flags = XTRACE_OF_PREVIOUS},
};

static const struct xtrace_row rows[] = {
    [TOTAL] = {"total", NULL, 0},
    [CALL] = {"call", NULL, 1},
    [INDIRECT_CALL] = {"indirect_call", "indirect call", 1},
    [BRANCH] = {"branch", NULL, 1},
    [CONDITIONAL] = {"conditional", NULL, 2},
    [INDIRECT_BRANCH] = {"indirect_branch", "indirect branch", 1},
    [SYSCALL] = {"syscall", NULL, 1},
    [RETURN] = {"return", NULL, 1},
};

static const struct xtrace_table tables[] = {
    {.title = "class", .shape = XTRACE_FIXED_ROWS, XTRACE_COLUMNS(columns), XTRACE_ROWS(rows)},
};

const struct xtrace_counter jumpmix_counter = {
    XTRACE_COUNTER_VERSION, .name = "jumpmix",    .summary = "jumps, calls and returns",
    XTRACE_TABLES(tables),  .tally = count_tally, .wants = XTRACE_WANTS_SUMS,
};
