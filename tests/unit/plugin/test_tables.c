// The validation of a counter's tables, and their way through a saved report's layout.
#include <string.h>

#include "../unit.h"
#include "counters/built_in.h"
#include "counters/plugins/restore.h"
#include "counters/plugins/validate.h"
#include "tables/plugin_layout.h"
#include "util/array.h"

static struct plugin_registry registry;

static struct xtrace_column columns[2];
static struct xtrace_row rows[2];
static struct xtrace_table tables[3];
static struct xtrace_ratio ratios[1];
static struct xtrace_counter counter;

static void declare(void)
{
    columns[0] = (struct xtrace_column){.key = "hits"};
    columns[1] = (struct xtrace_column){.key = "misses"};
    rows[0] = (struct xtrace_row){.key = "l1"};
    rows[1] = (struct xtrace_row){.key = "l2"};
    tables[0] = (struct xtrace_table){.shape = XTRACE_TOTALS, XTRACE_COLUMNS(columns)};
    tables[1] = (struct xtrace_table){
        .shape = XTRACE_FIXED_ROWS, XTRACE_COLUMNS(columns), XTRACE_ROWS(rows)};
    tables[2] = (struct xtrace_table){"named", .shape = XTRACE_NAMED_ROWS, XTRACE_COLUMNS(columns)};
    ratios[0] = (struct xtrace_ratio){"rate", "rate", "plugins.c.hits", {"instructions"}};
    counter = (struct xtrace_counter){.name = "c", XTRACE_TABLES(tables), XTRACE_RATIOS(ratios)};
}

static void assert_fault(const char *beginning)
{
    char *fault = counter_find_fault(&counter);

    assert_non_null(fault);
    if (strncmp(fault, beginning, strlen(beginning)) != 0)
        fail_msg("'%s' does not begin with '%s'", fault, beginning);
    free(fault);
}

#define REFUSES(change, beginning) (declare(), (change), assert_fault(beginning))

static void sound_counters_pass(void **state)
{
    (void)state;
    declare();
    assert_null(counter_find_fault(&counter));
    for (const struct xtrace_counter *const *built_in = built_in_counters; *built_in; built_in++)
        assert_null(counter_find_fault(*built_in));
}

static void each_fault_is_named(void **state)
{
    (void)state;
    REFUSES(counter.name = NULL, "it needs a name");
    REFUSES(counter.name = "a.b", "it needs a name");
    REFUSES(counter.tables = NULL, "it has a count of tables");
    REFUSES(counter.table_count = MOST_TABLES + 1, "it has more than");
    REFUSES(counter.wants = XTRACE_WANTS(XTRACE_EVENT_READ), "it needs both `events` and `wants`");
    REFUSES(tables[1].shape = 9, "tables[1] has an unknown shape");
    REFUSES(tables[1].column_count = 0, "tables[1] needs 1 to 64 columns");
    REFUSES(tables[1].row_count = 0, "tables[1] needs 1 to 4096 rows");
    REFUSES(tables[2].key = NULL, "tables[2] needs a key");
    REFUSES(columns[1].key = "", "tables[0].columns[1] needs a key");
    REFUSES(columns[1].kind = 9, "tables[0].columns[1] has an unknown kind");
    REFUSES(columns[1].flags = 1 << 20, "tables[0].columns[1] has unknown flags");
    REFUSES(columns[1].kind = XTRACE_BITS, "tables[0].columns[1] holds bits");
    REFUSES(columns[1].event = "m", "tables[0].columns[1] has an event, but no headline");
    REFUSES(columns[1].headline = columns[1].event = "1m", "tables[0].columns[1] needs an event");
    REFUSES(columns[1].headline = "m", "tables[2].columns[1] cannot be");
    REFUSES(rows[1].depth = 1000, "tables[1].rows[1] is more than 8 deep");
    REFUSES(ratios[0].divisor[0] = NULL, "ratios[0] needs");
}

static void keys_that_would_meet_in_json_are_refused(void **state)
{
    (void)state;
    REFUSES(columns[1].key = "hits", "tables[0].columns[1] has a key that is already taken");
    REFUSES(rows[1].key = "l1", "tables[1].rows[1] has a key that is already taken");
    REFUSES(rows[0].key = "hits", "tables[1].rows[0] has a key that is already taken");
    REFUSES(tables[2].key = "l2", "tables[2] has a key that is already taken");
    REFUSES(ratios[0].key = "named", "ratios[0] has a key that is already taken");
}

static void a_layout_gives_the_tables_back(void **state)
{
    (void)state;
    for (const struct xtrace_counter *const *built_in = built_in_counters; *built_in; built_in++) {
        char *fault;
        json_t *saved = layout_describe(*built_in);
        const struct xtrace_counter *restored =
            plugin_restore(&registry, (*built_in)->name, saved, &fault);

        assert_null(fault);
        assert_string_equal(counter_plugin_name(restored), (*built_in)->name);
        assert_ptr_equal(plugin_restore(&registry, (*built_in)->name, saved, &fault), restored);

        json_t *again = layout_describe(restored);
        assert_true(json_equal(again, saved));
        json_decref(again);
        json_decref(saved);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_counters_pass),
        cmocka_unit_test(each_fault_is_named),
        cmocka_unit_test(keys_that_would_meet_in_json_are_refused),
        cmocka_unit_test(a_layout_gives_the_tables_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
