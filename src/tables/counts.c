#include "tables/counts.h"

#include <string.h>

#include "tables/plugin_layout.h"
#include "tables/sheet.h"

bool counter_list_has(const counter_list *counters, const struct xtrace_counter *counter)
{
    ARRAY_FOR_EACH(listed, *counters) {
        if (*listed == counter)
            return true;
    }
    return false;
}

void counts_init(struct counts *counts, const counter_list *counters)
{
    *counts = (struct counts){
        .sheet_count = counters->count,
        .sheets = xcalloc(counters->count, sizeof(struct xtrace_sheet *)),
    };
    for (size_t i = 0; i < counters->count; i++)
        counts->sheets[i] = sheet_create(counters->items[i]);
}

void counts_finish(struct counts *counts)
{
    for (size_t i = 0; i < counts->sheet_count; i++)
        sheet_destroy(counts->sheets[i]);
    free(counts->sheets);
    *counts = (struct counts){0};
}

void counts_keep(struct counts *counts, const counter_list *counters)
{
    size_t kept = 0;

    for (size_t i = 0; i < counts->sheet_count; i++) {
        if (counter_list_has(counters, counts->sheets[i]->counter))
            counts->sheets[kept++] = counts->sheets[i];
        else
            sheet_destroy(counts->sheets[i]);
    }
    counts->sheet_count = kept;
}

struct xtrace_sheet *counts_sheet(const struct counts *counts, const char *counter)
{
    for (size_t i = 0; i < counts->sheet_count; i++) {
        if (strcmp(counts->sheets[i]->counter->name, counter) == 0)
            return counts->sheets[i];
    }
    return NULL;
}

void counts_add(struct counts *sum, const struct counts *counts)
{
    sum->instructions += counts->instructions;
    sum->entries += counts->entries;
    for (size_t i = 0; i < sum->sheet_count; i++)
        sheet_add(sum->sheets[i], counts_sheet(counts, sum->sheets[i]->counter->name));
}

static void list_table(cell_list *cells, const struct xtrace_sheet *sheet, uint32_t index)
{
    const struct xtrace_table *table = &sheet->counter->tables[index];
    sheet_row_list rows = sheet_rows(sheet, index);

    ARRAY_FOR_EACH(row, rows) {
        for (uint32_t i = 0; i < table->column_count; i++) {
            ARRAY_PUSH(*cells, (struct cell){sheet->counter->name, table->key, row->name,
                                             &table->columns[i], row->cells[i]});
        }
    }
    ARRAY_FINISH(rows);
}

cell_list counts_cells(const struct counts *counts)
{
    cell_list cells = {0};

    for (size_t i = 0; i < counts->sheet_count; i++) {
        for (uint32_t table = 0; table < counts->sheets[i]->counter->table_count; table++)
            list_table(&cells, counts->sheets[i], table);
    }
    return cells;
}

bool counts_are_identical(const struct counts *one, const struct counts *other)
{
    if (one->instructions != other->instructions || one->entries != other->entries)
        return false;

    cell_list ones = counts_cells(one), others = counts_cells(other);
    bool same = ones.count == others.count;

    for (size_t i = 0; same && i < ones.count; i++) {
        const struct cell *left = &ones.items[i], *right = &others.items[i];

        same = left->counter == right->counter && left->table == right->table &&
               left->row == right->row && left->column == right->column &&
               left->value == right->value;
    }
    ARRAY_FINISH(ones);
    ARRAY_FINISH(others);
    return same;
}

char *cell_path(const struct cell *cell)
{
    return xasprintf("%s.%s%s%s%s%s", cell->counter, cell->table ? cell->table : "",
                     cell->table ? "." : "", cell->row ? cell->row : "", cell->row ? "." : "",
                     cell->column->key);
}

static bool is_at(const struct cell *cell, const char *path)
{
    const char *const parts[] = {cell->counter, cell->table, cell->row};

    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!parts[i])
            continue;

        size_t length = strlen(parts[i]);
        if (strncmp(path, parts[i], length) != 0 || path[length] != '.')
            return false;
        path += length + 1;
    }
    return strcmp(path, cell->column->key) == 0;
}

bool counts_find(const struct counts *counts, const char *path, uint64_t *value)
{
    if (strcmp(path, "instructions") == 0) {
        *value = counts->instructions;
        return true;
    }
    if (strcmp(path, "entries") == 0 && counts->entries) {
        *value = counts->entries;
        return true;
    }

    cell_list cells = counts_cells(counts);
    bool found = false;
    ARRAY_FOR_EACH(cell, cells) {
        if (cell->column->kind != XTRACE_TEXT && is_at(cell, path)) {
            *value = cell->value;
            found = true;
        }
    }
    ARRAY_FINISH(cells);
    return found;
}

bool counts_ratio(const struct counts *counts, const struct xtrace_ratio *ratio, double *value)
{
    uint64_t dividend, first, second = 0;

    if (!counts_find(counts, ratio->dividend, &dividend) ||
        !counts_find(counts, ratio->divisor[0], &first) ||
        (ratio->divisor[1] && !counts_find(counts, ratio->divisor[1], &second)) ||
        !(first + second))
        return false;
    *value = (double)dividend / (double)(first + second);
    return true;
}

// --mem and --cache-sim both have Dr and Dw, with one meaning.
static bool repeats_headline(const headline_list *headlines, const struct xtrace_counter *counter,
                             const struct xtrace_column *column)
{
    ARRAY_FOR_EACH(headline, *headlines) {
        if (!counter_plugin_name(counter) &&
            strcmp(headline->column->headline, column->headline) == 0)
            return true;
    }
    return false;
}

headline_list headlines_of(const counter_list *counters, bool events_only)
{
    headline_list headlines = {0};

    for (uint32_t sheet = 0; sheet < counters->count; sheet++) {
        for (uint32_t index = 0; index < counters->items[sheet]->table_count; index++) {
            const struct xtrace_table *table = &counters->items[sheet]->tables[index];

            for (uint32_t i = 0; i < table->column_count; i++) {
                if (table->columns[i].headline && (table->columns[i].event || !events_only) &&
                    !repeats_headline(&headlines, counters->items[sheet], &table->columns[i]))
                    ARRAY_PUSH(headlines, (struct headline){&table->columns[i], sheet, index});
            }
        }
    }
    return headlines;
}

uint64_t counts_headline(const struct counts *counts, const struct headline *headline)
{
    struct xtrace_sheet *sheet = counts->sheets[headline->sheet];
    size_t column = headline->column - sheet->counter->tables[headline->table].columns;

    return xtrace_cells(sheet, headline->table, 0)[column];
}
