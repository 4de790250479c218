#include "report/html/page_counters.h"

#include "report/html/page_values.h"
#include "tables/intern.h"
#include "tables/sheet.h"
#include "util/escape.h"

static json_t *text_or_empty(const char *text)
{
    return json_text(text ? text : "");
}

static json_t *describe_columns(const struct xtrace_table *table)
{
    json_t *columns = must_have(json_array());

    for (uint32_t i = 0; i < table->column_count; i++) {
        const struct xtrace_column *column = &table->columns[i];
        const char *kind = column->kind == XTRACE_TEXT      ? "text"
                           : column->kind == XTRACE_MAXIMUM ? "maximum"
                                                            : "sum";

        page_append(columns, PAGE_PACK("{so ss sb sb sb sb}", "title",
                                       json_text(column->title ? column->title : column->key),
                                       "kind", kind, "share", column->flags & XTRACE_SHARE,
                                       "ofPrevious", column->flags & XTRACE_OF_PREVIOUS, "ranks",
                                       column->flags & XTRACE_RANKS, "unlisted",
                                       column->flags & XTRACE_UNLISTED));
    }
    return columns;
}

static json_t *describe_cells(const struct xtrace_table *table, const uint64_t *cells)
{
    json_t *array = must_have(json_array());

    for (uint32_t i = 0; i < table->column_count; i++) {
        bool is_text = table->columns[i].kind == XTRACE_TEXT;

        page_append(array, is_text ? text_or_empty(interned_text(cells[i])) : page_count(cells[i]));
    }
    return array;
}

static json_t *describe_rows(const struct xtrace_sheet *sheet, uint32_t index)
{
    const struct xtrace_table *table = &sheet->counter->tables[index];
    sheet_row_list rows = sheet_rows(sheet, index);
    json_t *array = must_have(json_array());

    for (size_t i = 0; i < rows.count; i++) {
        const struct xtrace_row *fixed = table->shape == XTRACE_FIXED_ROWS ? &table->rows[i] : NULL;
        const char *name = fixed && fixed->title ? fixed->title : rows.items[i].name;
        uint64_t group = table->shape == XTRACE_NAMED_ROWS ? sheet_group(sheet, table, name) : 0;

        page_append(array, PAGE_PACK("{so si so so}", "name", text_or_empty(name), "depth",
                                     fixed ? (int)fixed->depth : 0, "group",
                                     text_or_empty(interned_text(group)), "cells",
                                     describe_cells(table, rows.items[i].cells)));
    }
    ARRAY_FINISH(rows);
    return array;
}

static json_t *describe_tables(const struct xtrace_sheet *sheet)
{
    static const char *const shapes[] = {
        [XTRACE_TOTALS] = "totals",
        [XTRACE_FIXED_ROWS] = "fixed",
        [XTRACE_NAMED_ROWS] = "named",
    };
    json_t *tables = must_have(json_array());

    for (uint32_t i = 0; i < sheet->counter->table_count; i++) {
        const struct xtrace_table *table = &sheet->counter->tables[i];

        if (table->shape == XTRACE_WORKING)
            continue;
        page_append(tables, PAGE_PACK("{so ss so so}", "title", text_or_empty(table->title),
                                      "shape", shapes[table->shape], "columns",
                                      describe_columns(table), "rows", describe_rows(sheet, i)));
    }
    return tables;
}

static json_t *describe_ratios(const struct counts *counts, const struct xtrace_counter *counter)
{
    json_t *ratios = must_have(json_array());
    double value;

    for (uint32_t i = 0; i < counter->ratio_count; i++) {
        const struct xtrace_ratio *ratio = &counter->ratios[i];

        if (counts_ratio(counts, ratio, &value))
            page_append(ratios, PAGE_PACK("{so so}", "title",
                                          json_text(ratio->title ? ratio->title : ratio->key),
                                          "value", json_sprintf("%.4g", value)));
    }
    return ratios;
}

json_t *page_counters(const struct counts *counts)
{
    json_t *counters = must_have(json_array());

    for (size_t i = 0; i < counts->sheet_count; i++) {
        const struct xtrace_counter *counter = counts->sheets[i]->counter;

        page_append(counters, PAGE_PACK("{so so so so}", "name", json_text(counter->name),
                                        "summary", text_or_empty(counter->summary), "tables",
                                        describe_tables(counts->sheets[i]), "ratios",
                                        describe_ratios(counts, counter)));
    }
    return counters;
}

json_t *page_counter_changes(const struct diff *diff)
{
    json_t *counters = must_have(json_array());

    ARRAY_FOR_EACH(counter, diff->counters) {
        struct packed_counts now = {0}, old = {0};
        json_t *metrics = must_have(json_array());

        ARRAY_FOR_EACH(change, diff->changes) {
            if (change->counter != (*counter)->name)
                continue;
            page_append(metrics, json_text(change->metric));
            packed_counts_add(&now, change->new);
            packed_counts_add(&old, change->old);
        }
        page_append(counters, PAGE_PACK("{so so so so}", "name", json_text((*counter)->name),
                                        "summary", text_or_empty((*counter)->summary), "metrics",
                                        metrics, "values", page_series("", &now, &old)));
    }
    return counters;
}
