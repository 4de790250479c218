#include "counters/plugins/restore.h"

#include "counters/plugins/registry.h"
#include "counters/plugins/validate.h"
#include "tables/intern.h"

// What is absent or of the wrong type reads as NULL or 0, and the validation has the last word.
static const char *text_at(json_t *object, const char *key)
{
    return intern(json_string_value(json_object_get(object, key)));
}

static uint32_t number_at(json_t *object, const char *key)
{
    uint64_t number = json_integer_value(json_object_get(object, key));

    return number < UINT32_MAX ? number : UINT32_MAX;
}

// An item for each element of the array at `key`, or for the first `most` + 1 of a longer one.
static void *restore_array(json_t *object, const char *key, uint32_t most, uint32_t *count,
                           size_t size, void (*restore)(json_t *element, void *item))
{
    json_t *array = json_object_get(object, key);

    *count = json_array_size(array) > most ? most + 1 : json_array_size(array);

    char *items = xcalloc(*count, size);
    for (uint32_t i = 0; i < *count; i++)
        restore(json_array_get(array, i), items + i * size);
    return items;
}

static void restore_column(json_t *element, void *item)
{
    *(struct xtrace_column *)item = (struct xtrace_column){
        .key = text_at(element, "key"),
        .title = text_at(element, "title"),
        .kind = number_at(element, "kind"),
        .flags = number_at(element, "flags"),
        .headline = text_at(element, "headline"),
        .event = text_at(element, "event"),
    };
}

static void restore_row(json_t *element, void *item)
{
    *(struct xtrace_row *)item = (struct xtrace_row){
        text_at(element, "key"), text_at(element, "title"), number_at(element, "depth")};
}

static void restore_table(json_t *element, void *item)
{
    struct xtrace_table *table = item;

    table->key = text_at(element, "key");
    table->title = text_at(element, "title");
    table->shape = number_at(element, "shape");
    table->columns = restore_array(element, "columns", MOST_COLUMNS, &table->column_count,
                                   sizeof *table->columns, restore_column);
    table->rows = restore_array(element, "rows", MOST_FIXED_ROWS, &table->row_count,
                                sizeof *table->rows, restore_row);
}

static void restore_ratio(json_t *element, void *item)
{
    struct xtrace_ratio *ratio = item;
    json_t *divisor = json_object_get(element, "divisor");

    ratio->key = text_at(element, "key");
    ratio->title = text_at(element, "title");
    ratio->dividend = text_at(element, "dividend");
    for (size_t i = 0; i < COUNT_OF(ratio->divisor); i++)
        ratio->divisor[i] = intern(json_string_value(json_array_get(divisor, i)));
}

static void discard(const struct xtrace_counter *counter)
{
    for (uint32_t i = 0; i < counter->table_count; i++) {
        free((void *)counter->tables[i].columns);
        free((void *)counter->tables[i].rows);
    }
    free((void *)counter->tables);
    free((void *)counter->ratios);
}

const struct xtrace_counter *plugin_restore(struct plugin_registry *registry, const char *name,
                                            json_t *layout, char **fault)
{
    struct xtrace_counter counter = {XTRACE_COUNTER_VERSION, .name = name,
                                     .summary = text_at(layout, "summary")};

    counter.tables = restore_array(layout, "tables", MOST_TABLES, &counter.table_count,
                                   sizeof *counter.tables, restore_table);
    counter.ratios = restore_array(layout, "ratios", MOST_TABLES, &counter.ratio_count,
                                   sizeof *counter.ratios, restore_ratio);
    *fault = json_is_array(json_object_get(layout, "tables")) ? counter_find_fault(&counter)
                                                              : xstrdup("it has no tables");

    const struct xtrace_counter *known = *fault ? NULL : registry_find(registry, &counter, true);
    if (!*fault && !known)
        return registry_add(registry, &counter, (argument_list){0});
    discard(&counter);
    return known;
}
