// The dispatcher's side of the counter interface: sheets for --by, and the filters.
#include "canned.h"

#include <string.h>

#include "report/json.h"

// A counter of things that do not add up.
enum { TOTALS, LENGTHS };
enum { DISTINCT, LONGEST, NOTE };

static void note_length(void *user, struct xtrace_sheet *sheet, const struct xtrace_tally *tally)
{
    const struct xtrace_op *op = tally->insn->op;
    uint64_t *totals = xtrace_cells(sheet, TOTALS, 0);

    (void)user;
    *xtrace_cells(sheet, LENGTHS, op->length / 4) |= 1U << op->length % 4;
    if (op->length > totals[LONGEST])
        totals[LONGEST] = op->length;
}

static void count_lengths(void *user, struct xtrace_sheet *sheet)
{
    uint64_t *totals = xtrace_cells(sheet, TOTALS, 0), *cells, row;

    for (size_t cursor = 0; (cells = xtrace_next_row(sheet, LENGTHS, &cursor, &row));)
        totals[DISTINCT] += __builtin_popcountl(*cells);
    totals[NOTE] = xtrace_name(user);
}

static const char *create(void **user, const struct xtrace_argument *arguments, size_t count)
{
    (void)arguments, (void)count;
    *user = xstrdup("from the state");
    return NULL;
}

static const struct xtrace_column total_columns[] = {
    [DISTINCT] = {.key = "distinct"},
    [LONGEST] = {.key = "longest", .kind = XTRACE_MAXIMUM},
    [NOTE] = {.key = "note", .kind = XTRACE_TEXT},
};
static const struct xtrace_column set_columns[] = {{.key = "set", .kind = XTRACE_BITS}};
static const struct xtrace_table tables[] = {
    [TOTALS] = {.shape = XTRACE_TOTALS, XTRACE_COLUMNS(total_columns)},
    [LENGTHS] = {.key = "working", .shape = XTRACE_WORKING, XTRACE_COLUMNS(set_columns)},
};
static const struct xtrace_counter lengths = {
    XTRACE_COUNTER_VERSION, .name = "lengths",    XTRACE_TABLES(tables),   .create = create,
    .destroy = free,        .tally = note_length, .finish = count_lengths,
};

static const struct canned two_by_two[] = {
    {"90", .executions = 1},
    {"74 00", .executions = 2, .thread = 1},
    {"50", .executions = 4, .module = 1},
    {"b9 03 00 00 00", .executions = 8, .thread = 1, .module = 1},
    {"51", .executions = 16, .thread = 1, .module = 1},
    {0},
};

static void check_part(const struct part *part, const char *name, uint64_t instructions,
                       uint64_t distinct, uint64_t longest)
{
    assert_string_equal(part->name, name);
    assert_int_equal(part->counts.instructions, instructions);
    assert_int_equal(value_at(&part->counts, "lengths.distinct"), distinct);
    assert_int_equal(value_at(&part->counts, "lengths.longest"), longest);
}

static void every_part_gets_its_own_distinct_counts(void **state)
{
    (void)state;
    for (int both = 0; both <= 1; both++) {
        struct canned_run run = {.counters = {&lengths},
                                 .by = {[BY_MODULE] = true, [BY_THREAD] = both}};
        struct report report;

        canned_count(&report, &run, two_by_two);
        assert_int_equal(report.total.instructions, 31);
        assert_int_equal(value_at(&report.total, "lengths.distinct"), 3);
        assert_int_equal(value_at(&report.total, "lengths.longest"), 5);
        check_part(report.by[BY_MODULE].parts.items[0], "libm.so", 28, 2, 5);
        check_part(report.by[BY_MODULE].parts.items[1], "app", 3, 2, 2);
        if (both) {
            check_part(report.by[BY_THREAD].parts.items[0], "1", 26, 3, 5);
            check_part(report.by[BY_THREAD].parts.items[1], "0", 5, 1, 1);
        }
        report_finish(&report);
    }
}

static void text_cells_are_reported_and_working_tables_are_not(void **state)
{
    struct report report;
    FILE *out = capture();

    (void)state;
    canned_count(&report, &(struct canned_run){.counters = {&lengths}}, two_by_two);
    json_report_write(out, &report);
    assert_non_null(
        strstr(captured(out),
               "\"lengths\": {\"distinct\": 3, \"longest\": 5, \"note\": \"from the state\"}"));
    report_finish(&report);
}

static const char *refuse(void **user, const struct xtrace_argument *arguments, size_t count)
{
    (void)user, (void)arguments, (void)count;
    return "not today";
}

static void a_counter_may_refuse_to_start(void **state)
{
    static const struct xtrace_counter unwilling = {XTRACE_COUNTER_VERSION, .name = "unwilling",
                                                    .create = refuse};
    const struct xtrace_counter *counters[] = {&lengths, &unwilling};
    struct report report;

    (void)state;
    report_init(&report, &(counter_list){.items = counters, .count = 2});
    assert_null(dispatcher_create(&report, &(struct dispatcher_options){0}));
    report_finish(&report);
}

static uint64_t count_only(const char *module, const char *opcode)
{
    struct code_filter filter = {0};
    struct report report;

    if (module)
        code_filter_add_module(&filter, module);
    if (opcode)
        code_filter_add_opcode(&filter, opcode);
    canned_count(&report, &(struct canned_run){.options.filter = &filter}, two_by_two);

    uint64_t instructions = report.total.instructions;
    assert_int_equal(report.stepped, instructions);
    report_finish(&report);
    code_filter_finish(&filter);
    return instructions;
}

static void filters_choose_modules_and_mnemonics(void **state)
{
    (void)state;
    assert_int_equal(count_only("app", NULL), 3);
    assert_int_equal(count_only("lib*", NULL), 28);
    assert_int_equal(count_only("/bin/*", NULL), 3);
    assert_int_equal(count_only("lib", NULL), 0);
    assert_int_equal(count_only(NULL, "PUSH"), 20);
    assert_int_equal(count_only(NULL, "j*"), 2);
    assert_int_equal(count_only(NULL, "je"), 2);
    assert_int_equal(count_only(NULL, "jne"), 0);
    assert_int_equal(count_only("app", "push"), 0);
    assert_int_equal(count_only("libm.so", "mov"), 8);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_part_gets_its_own_distinct_counts),
        cmocka_unit_test(text_cells_are_reported_and_working_tables_are_not),
        cmocka_unit_test(a_counter_may_refuse_to_start),
        cmocka_unit_test(filters_choose_modules_and_mnemonics),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
