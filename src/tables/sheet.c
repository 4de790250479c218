#include "tables/sheet.h"

#include <string.h>

#include "tables/intern.h"
#include "util/failure.h"

// 0 for the tables whose rows come with use.
static size_t declared_rows(const struct xtrace_table *table)
{
    if (table->shape == XTRACE_TOTALS)
        return 1;
    return table->shape == XTRACE_FIXED_ROWS ? table->row_count : 0;
}

struct xtrace_sheet *sheet_create(const struct xtrace_counter *counter)
{
    struct xtrace_sheet *sheet =
        xcalloc(1, sizeof *sheet + counter->table_count * sizeof sheet->tables[0]);

    sheet->counter = counter;
    for (uint32_t i = 0; i < counter->table_count; i++) {
        size_t cells = declared_rows(&counter->tables[i]) * counter->tables[i].column_count;

        if (cells)
            sheet->tables[i].cells = xcalloc(cells, sizeof(uint64_t));
    }
    return sheet;
}

void sheet_destroy(struct xtrace_sheet *sheet)
{
    for (uint32_t i = 0; i < sheet->counter->table_count; i++) {
        if (declared_rows(&sheet->counter->tables[i])) {
            free(sheet->tables[i].cells);
            continue;
        }
        map_finish_and_free(&sheet->tables[i].rows);
    }
    free(sheet);
}

// A plugin's mistake must not pass for ours.
#define BLAME(sheet, format, ...) failure_raise("%s " format, (sheet)->counter->name, __VA_ARGS__)

static void require(bool exists, const struct xtrace_sheet *sheet, const char *what,
                    uint64_t number)
{
    if (!exists)
        BLAME(sheet, "has asked for %s %lu, which it does not have", what, number);
}

uint64_t *xtrace_cells(struct xtrace_sheet *sheet, uint32_t table, uint64_t row)
{
    require(table < sheet->counter->table_count, sheet, "table", table);
    const struct xtrace_table *layout = &sheet->counter->tables[table];

    if (declared_rows(layout)) {
        require(row < declared_rows(layout), sheet, "row", row);
        return sheet->tables[table].cells + row * layout->column_count;
    }

    uint64_t *cells = map_get(&sheet->tables[table].rows, row);
    if (!cells) {
        require(layout->shape == XTRACE_WORKING || is_interned(row), sheet, "the row with name",
                row);
        cells = xcalloc(layout->column_count, sizeof *cells);
        map_put(&sheet->tables[table].rows, row, cells);
    }
    return cells;
}

uint64_t *xtrace_next_row(const struct xtrace_sheet *sheet, uint32_t table, size_t *cursor,
                          uint64_t *row)
{
    require(table < sheet->counter->table_count, sheet, "table", table);
    const struct xtrace_table *layout = &sheet->counter->tables[table];

    if (declared_rows(layout)) {
        if (*cursor == declared_rows(layout))
            return NULL;
        *row = (*cursor)++;
        return sheet->tables[table].cells + *row * layout->column_count;
    }

    const struct map *rows = &sheet->tables[table].rows;
    const struct map_entry *entry = map_next(rows, *cursor ? &rows->entries[*cursor - 1] : NULL);
    if (!entry)
        return NULL;
    *cursor = entry - rows->entries + 1;
    *row = entry->key;
    return entry->value;
}

void sheet_add_cells(const struct xtrace_table *table, uint64_t *sum, const uint64_t *cells)
{
    for (uint32_t i = 0; i < table->column_count; i++) {
        switch (table->columns[i].kind) {
        case XTRACE_MAXIMUM:
            sum[i] = sum[i] > cells[i] ? sum[i] : cells[i];
            break;
        case XTRACE_BITS:
            sum[i] |= cells[i];
            break;
        case XTRACE_TEXT:
            sum[i] = sum[i] ? sum[i] : cells[i];
            break;
        default:
            sum[i] += cells[i];
        }
    }
}

void sheet_add(struct xtrace_sheet *sum, const struct xtrace_sheet *sheet)
{
    for (uint32_t i = 0; i < sheet->counter->table_count; i++) {
        const uint64_t *cells;
        size_t cursor = 0;
        uint64_t row;

        while ((cells = xtrace_next_row(sheet, i, &cursor, &row)))
            sheet_add_cells(&sheet->counter->tables[i], xtrace_cells(sum, i, row), cells);
    }
}

static void check_cell(const struct xtrace_sheet *sheet, const struct xtrace_column *column,
                       uint64_t value)
{
    if (column->kind == XTRACE_TEXT && value && !is_interned(value))
        BLAME(sheet, "has %lu in its text column %s, which is no value of xtrace_name()", value,
              column->key);
    if (value > INT64_MAX)
        BLAME(sheet, "has %lu in its column %s; counts must stay below 2^63", value, column->key);
}

void sheet_check(const struct xtrace_sheet *sheet)
{
    for (uint32_t table = 0; table < sheet->counter->table_count; table++) {
        const struct xtrace_table *layout = &sheet->counter->tables[table];
        const uint64_t *cells;
        size_t cursor = 0;
        uint64_t row;

        if (layout->shape == XTRACE_WORKING)
            continue;
        while ((cells = xtrace_next_row(sheet, table, &cursor, &row))) {
            for (uint32_t i = 0; i < layout->column_count; i++)
                check_cell(sheet, &layout->columns[i], cells[i]);
            if (layout->shape == XTRACE_NAMED_ROWS)
                sheet_group(sheet, layout, interned_text(row));
        }
    }
}

uint64_t sheet_group(const struct xtrace_sheet *sheet, const struct xtrace_table *table,
                     const char *row)
{
    uint64_t group = table->group ? table->group(row) : 0;

    if (group && !is_interned(group))
        BLAME(sheet, "has put %s in group %lu, which is no value of xtrace_name()", row, group);
    return group;
}

static int compare_names(const void *left, const void *right)
{
    return strverscmp(((const struct sheet_row *)left)->name,
                      ((const struct sheet_row *)right)->name);
}

sheet_row_list sheet_rows(const struct xtrace_sheet *sheet, uint32_t table)
{
    const struct xtrace_table *layout = &sheet->counter->tables[table];
    sheet_row_list rows = {0};
    uint64_t *cells;
    size_t cursor = 0;
    uint64_t row;

    if (layout->shape == XTRACE_WORKING)
        return rows;
    while ((cells = xtrace_next_row(sheet, table, &cursor, &row))) {
        const char *name = NULL;

        if (layout->shape != XTRACE_TOTALS)
            name = layout->shape == XTRACE_NAMED_ROWS ? interned_text(row) : layout->rows[row].key;
        ARRAY_PUSH(rows, (struct sheet_row){name, cells});
    }
    if (layout->shape == XTRACE_NAMED_ROWS)
        ARRAY_SORT(rows, compare_names);
    return rows;
}
