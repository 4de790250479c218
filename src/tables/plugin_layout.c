#include "tables/plugin_layout.h"

#include <string.h>

#include "util/alloc.h"
#include "util/escape.h"

const char *counter_plugin_name(const struct xtrace_counter *counter)
{
    static const char prefix[] = PLUGINS_KEY ".";

    return strncmp(counter->name, prefix, strlen(prefix)) ? NULL : counter->name + strlen(prefix);
}

static json_t *optional(const char *text)
{
    return text ? json_text(text) : NULL;
}

static json_t *describe_table(const struct xtrace_table *table)
{
    json_t *columns = json_array(), *rows = table->shape == XTRACE_FIXED_ROWS ? json_array() : NULL;

    for (uint32_t i = 0; i < table->column_count; i++) {
        const struct xtrace_column *column = &table->columns[i];

        json_array_append_new(
            columns, must_have(json_pack("{ss so* si si so* ss*}", "key", column->key, "title",
                                         optional(column->title), "kind", column->kind, "flags",
                                         column->flags, "headline", optional(column->headline),
                                         "event", column->event)));
    }
    for (uint32_t i = 0; rows && i < table->row_count; i++) {
        const struct xtrace_row *row = &table->rows[i];

        json_array_append_new(rows,
                              must_have(json_pack("{ss so* si}", "key", row->key, "title",
                                                  optional(row->title), "depth", row->depth)));
    }
    return must_have(json_pack("{ss* so* si so so*}", "key", table->key, "title",
                               optional(table->title), "shape", table->shape, "columns", columns,
                               "rows", rows));
}

static json_t *describe_ratio(const struct xtrace_ratio *ratio)
{
    return must_have(json_pack("{ss so so s[oo*]}", "key", ratio->key, "title",
                               json_text(ratio->title), "dividend", json_text(ratio->dividend),
                               "divisor", json_text(ratio->divisor[0]),
                               optional(ratio->divisor[1])));
}

json_t *layout_describe(const struct xtrace_counter *counter)
{
    json_t *tables = json_array(), *ratios = json_array();

    for (uint32_t i = 0; i < counter->table_count; i++) {
        if (counter->tables[i].shape != XTRACE_WORKING)
            json_array_append_new(tables, describe_table(&counter->tables[i]));
    }
    for (uint32_t i = 0; i < counter->ratio_count; i++)
        json_array_append_new(ratios, describe_ratio(&counter->ratios[i]));
    return must_have(json_pack("{so* so so}", "summary", optional(counter->summary), "tables",
                               tables, "ratios", ratios));
}
