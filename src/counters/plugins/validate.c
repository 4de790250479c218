#include "counters/plugins/validate.h"

#include <ctype.h>
#include <string.h>

#include <jansson.h>

#include "util/alloc.h"

#define LETTERS_AND_DIGITS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum {
    DEEPEST_ROW = 8,
    ALL_FLAGS = XTRACE_SHARE | XTRACE_OF_PREVIOUS | XTRACE_RANKS | XTRACE_UNLISTED,
};

static bool consists_of(const char *text, const char *characters)
{
    return text && *text && !text[strspn(text, characters)];
}

static bool is_key(const char *text)
{
    return consists_of(text, LETTERS_AND_DIGITS "_-");
}

// Adds a key to those that are `taken` in one JSON object. Returns NULL or what is wrong.
static const char *claim(json_t *taken, const char *key)
{
    if (!is_key(key))
        return "needs a key of letters, digits, '_' and '-'";
    if (json_object_get(taken, key))
        return "has a key that is already taken";
    json_object_set_new(taken, key, json_null());
    return NULL;
}

static const char *check_column(const struct xtrace_table *table,
                                const struct xtrace_column *column, json_t *taken)
{
    if (column->kind > XTRACE_TEXT)
        return "has an unknown kind";
    if (column->flags & ~ALL_FLAGS)
        return "has unknown flags";
    if (column->kind == XTRACE_BITS && table->shape != XTRACE_WORKING)
        return "holds bits, which only a working table can";
    if (column->event && !column->headline)
        return "has an event, but no headline";
    if (column->headline && (table->shape > XTRACE_FIXED_ROWS || column->kind == XTRACE_TEXT))
        return "cannot be a headline: that takes a number in a table of totals or of fixed rows";
    if (column->event &&
        !(consists_of(column->event, LETTERS_AND_DIGITS) && isalpha((unsigned char)*column->event)))
        return "needs an event that is a letter, then letters and digits";
    return table->shape == XTRACE_WORKING ? NULL : claim(taken, column->key);
}

static const char *check_table(const struct xtrace_table *table, json_t *taken)
{
    if (table->shape > XTRACE_WORKING)
        return "has an unknown shape";
    if (!table->columns || !table->column_count || table->column_count > MOST_COLUMNS)
        return "needs 1 to 64 columns";
    if (table->shape == XTRACE_FIXED_ROWS &&
        (!table->rows || !table->row_count || table->row_count > MOST_FIXED_ROWS))
        return "needs 1 to 4096 rows";
    if (table->shape == XTRACE_WORKING || (!table->key && table->shape != XTRACE_NAMED_ROWS))
        return NULL;
    return claim(taken, table->key);
}

// A table with no key of its own puts its rows or its totals among the counter's keys.
static char *find_in_table(const struct xtrace_table *table, uint32_t index, json_t *taken)
{
    const char *fault = check_table(table, taken);

    if (fault)
        return xasprintf("tables[%u] %s", index, fault);

    json_t *rows = table->key ? must_have(json_object()) : json_incref(taken);
    json_t *columns = table->shape == XTRACE_TOTALS ? json_incref(rows) : must_have(json_object());
    char *found = NULL;
    for (uint32_t i = 0; !found && i < table->column_count; i++) {
        if ((fault = check_column(table, &table->columns[i], columns)))
            found = xasprintf("tables[%u].columns[%u] %s", index, i, fault);
    }
    for (uint32_t i = 0; !found && table->shape == XTRACE_FIXED_ROWS && i < table->row_count; i++) {
        fault = table->rows[i].depth > DEEPEST_ROW ? "is more than 8 deep"
                                                   : claim(rows, table->rows[i].key);
        if (fault)
            found = xasprintf("tables[%u].rows[%u] %s", index, i, fault);
    }
    json_decref(rows);
    json_decref(columns);
    return found;
}

static const char *check_counter(const struct xtrace_counter *counter)
{
    const uint32_t known_wants = (XTRACE_WANTS(XTRACE_EVENT_REGISTER + 1) - 1) |
                                 XTRACE_WANTS_TIMES | XTRACE_WANTS_NEW_LINES | XTRACE_WANTS_SUMS |
                                 XTRACE_WANTS_STACKS;

    if (!is_key(counter->name))
        return "it needs a name of letters, digits, '_' and '-'";
    if (counter->table_count > MOST_TABLES || counter->ratio_count > MOST_TABLES)
        return "it has more than 64 tables or ratios";
    if ((counter->table_count && !counter->tables) || (counter->ratio_count && !counter->ratios))
        return "it has a count of tables or ratios, but no array";
    if (!counter->events != !(counter->wants & ~(XTRACE_WANTS_SUMS | XTRACE_WANTS_STACKS)))
        return "it needs both `events` and `wants`, or neither";
    if (counter->wants & ~known_wants)
        return "it wants events that this xtrace does not have";
    return NULL;
}

char *counter_find_fault(const struct xtrace_counter *counter)
{
    const char *fault = check_counter(counter);

    if (fault)
        return xstrdup(fault);

    json_t *taken = must_have(json_object());
    char *found = NULL;
    for (uint32_t i = 0; !found && i < counter->table_count; i++)
        found = find_in_table(&counter->tables[i], i, taken);
    for (uint32_t i = 0; !found && i < counter->ratio_count; i++) {
        const struct xtrace_ratio *ratio = &counter->ratios[i];

        fault = ratio->title && ratio->dividend && ratio->divisor[0]
                    ? claim(taken, ratio->key)
                    : "needs a title, a dividend and a divisor";
        if (fault)
            found = xasprintf("ratios[%u] %s", i, fault);
    }
    json_decref(taken);
    return found;
}
