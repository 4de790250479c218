#include "report/saved/read.h"

#include <string.h>

#include "counters/plugins/registry.h"
#include "counters/plugins/restore.h"
#include "report/conditions_json.h"
#include "report/json.h"
#include "report/saved/document.h"
#include "report/saved/fields.h"
#include "report/saved/read_calls.h"
#include "tables/intern.h"
#include "tables/plugin_layout.h"
#include "tables/sheet.h"
#include "util/message.h"

static void read_cells(struct reader *reader, json_t *object, const struct trail *at,
                       const struct xtrace_table *table, uint64_t *cells)
{
    for (uint32_t i = 0; i < table->column_count; i++) {
        const char *key = table->columns[i].key;

        if (table->columns[i].kind != XTRACE_TEXT)
            cells[i] = reader_count(reader, object, at, key);
        else if (json_object_get(object, key))
            cells[i] = xtrace_name(reader_text(reader, object, at, key));
    }
}

// A report from before active lanes were counted has every lane as active.
static void assume_active(struct reader *reader, json_t *object, const struct xtrace_table *table,
                          uint64_t *cells)
{
    static const char prefix[] = "active_";

    for (uint32_t i = 0; object && i < table->column_count; i++) {
        const char *key = table->columns[i].key;

        if (json_object_get(object, key))
            continue;
        if (strcmp(key, "active") == 0)
            cells[i] = cells[0];
        else if (strncmp(key, prefix, strlen(prefix)) == 0)
            cells[i] = json_integer_value(json_object_get(object, key + strlen(prefix)));
        reader->lacks_active_lanes |= cells[i] != 0;
    }
}

static void read_table(struct reader *reader, json_t *holder, const struct trail *outer,
                       struct xtrace_sheet *sheet, uint32_t index)
{
    const struct xtrace_table *table = &sheet->counter->tables[index];
    struct trail inner = {table->key, outer}, row = {NULL, table->key ? &inner : outer};
    json_t *value;

    if (table->key)
        holder = reader_get(reader, holder, &inner, JSON_OBJECT);
    if (table->shape == XTRACE_TOTALS) {
        read_cells(reader, holder, row.outer, table, xtrace_cells(sheet, index, 0));
        if (!counter_plugin_name(sheet->counter))
            assume_active(reader, holder, table, xtrace_cells(sheet, index, 0));
    } else if (table->shape == XTRACE_FIXED_ROWS) {
        for (uint32_t i = 0; i < table->row_count; i++) {
            row.key = table->rows[i].key;
            value = reader_get(reader, holder, &row, JSON_OBJECT);
            read_cells(reader, value, &row, table, xtrace_cells(sheet, index, i));
            if (!counter_plugin_name(sheet->counter))
                assume_active(reader, value, table, xtrace_cells(sheet, index, i));
        }
    } else if (table->shape == XTRACE_NAMED_ROWS) {
        json_object_foreach(holder, row.key, value) {
            if (!json_is_object(value))
                reader_fail(reader, &row, "an object");
            read_cells(reader, value, &row, table,
                       xtrace_cells(sheet, index, xtrace_name(row.key)));
        }
    }
}

static void read_counts(struct reader *reader, json_t *object, const struct trail *outer,
                        struct counts *counts)
{
    reader_require(reader, object, outer, "instructions");
    counts->instructions = reader_count(reader, object, outer, "instructions");
    for (size_t i = 0; i < counts->sheet_count; i++) {
        struct xtrace_sheet *sheet = counts->sheets[i];
        const char *plugin = counter_plugin_name(sheet->counter);
        struct trail plugins = {PLUGINS_KEY, outer};
        struct trail at = {plugin ? plugin : sheet->counter->name, plugin ? &plugins : outer};
        json_t *holder = plugin ? reader_get(reader, object, &plugins, JSON_OBJECT) : object;
        json_t *section = reader_get(reader, holder, &at, JSON_OBJECT);

        for (uint32_t table = 0; table < sheet->counter->table_count; table++)
            read_table(reader, section, &at, sheet, table);
    }
}

static void read_part(struct reader *reader, json_t *object, const struct trail *at,
                      struct report *report, enum by_key key)
{
    struct counts counts;

    reader_require(reader, object, at, "name");
    struct part *part = report_part(report, key, reader_text(reader, object, at, "name"),
                                    reader_text(reader, object, at, "module"));
    part->pid = (pid_t)reader_count(reader, object, at, "pid");
    part->tid = (pid_t)reader_count(reader, object, at, "tid");
    part->arguments.count = 0;
    reader_texts(reader, object, "arguments", &part->arguments);
    counts_init(&counts, &report->counters);
    read_counts(reader, object, at, &counts);
    counts.entries = key == BY_REGION ? reader_count(reader, object, at, "entries") : 0;
    counts_add(&part->counts, &counts);
    counts_finish(&counts);
}

// False, after saying why, if a part is not JSON.
static bool read_breakdowns(struct reader *reader, struct document *document, struct report *report)
{
    struct trail outer = {"by", NULL};
    json_t *by = reader_get(reader, document->root, &outer, JSON_OBJECT);

    for (int key = 0; key < BY_KEY_COUNT; key++) {
        struct trail at = {by_key_names[key], &outer};
        json_t *parts = reader_get(reader, by, &at, JSON_ARRAY);

        report->by[key].present = parts;
        if (json_array_size(parts) != document->parts[key].count)
            reader_fail(reader, &at, "an array of objects");
        for (size_t i = 0; i < document->parts[key].count && !reader->fault; i++) {
            json_t *part = document_take_part(document, key, i);

            if (!part)
                return false;
            read_part(reader, part, AT_INDEX(&at, i), report, key);
            json_decref(part);
        }
    }
    return true;
}

static struct program_exit read_exit(struct reader *reader, json_t *document)
{
    struct trail at = {"exit", NULL};

    if (json_is_null(json_object_get(document, at.key)))
        return (struct program_exit){STILL_RUNNING, 0};

    json_t *exit = reader_get(reader, document, &at, JSON_OBJECT);
    if (json_object_get(exit, "signal"))
        return (struct program_exit){KILLED, (int)reader_count(reader, exit, &at, "signal")};
    return (struct program_exit){EXITED, (int)reader_count(reader, exit, &at, "code")};
}

static void read_run(struct reader *reader, json_t *document, struct report *report)
{
    json_t *complete = json_object_get(document, "complete");

    if (!json_is_boolean(complete))
        reader_fail(reader, &(struct trail){"complete", NULL}, "true or false");
    report->complete = json_is_true(complete);
    report->aslr = json_is_true(json_object_get(document, "aslr"));
    reader_texts(reader, document, "command", &report->command);
    reader_texts(reader, document, "filters", &report->filters);
    reader_texts(reader, document, "cpu_features", &report->cpu_features);
    report->engine = reader_text(reader, document, NULL, "engine");
    report->exit = read_exit(reader, document);
    report->stepped = reader_count(reader, document, NULL, "stepped");
    report->undecoded = reader_count(reader, document, NULL, "undecoded");
    report->threads = reader_count(reader, document, NULL, "threads");
    report->processes = reader_count(reader, document, NULL, "processes");
    if (json_object_get(document, "runs"))
        report->runs = reader_count(reader, document, NULL, "runs");

    const char *damaged = conditions_json_read(document, &report->conditions);

    if (damaged)
        reader_fail(reader, &(struct trail){damaged, NULL}, "as the manual describes it");
}

static void list_plugins(struct reader *reader, json_t *document, struct plugin_registry *registry,
                         counter_list *counters)
{
    json_t *plugins = reader_get(reader, document, &(struct trail){PLUGINS_KEY, NULL}, JSON_OBJECT);
    json_t *layouts = json_object_get(document, LAYOUTS_KEY), *section;
    const char *name;

    if (json_object_size(plugins) > MOST_PLUGINS)
        reader_fail(reader, &(struct trail){PLUGINS_KEY, NULL}, "64 at most");
    json_object_foreach(plugins, name, section) {
        if (reader->fault)
            return;

        char *fault;
        const struct xtrace_counter *counter =
            plugin_restore(registry, name, json_object_get(layouts, name), &fault);
        if (counter)
            ARRAY_PUSH(*counters, counter);
        else
            reader->fault = xasprintf(LAYOUTS_KEY ".%s: %s", name, fault);
        free(fault);
    }
}

static bool is_ours(const char *path, json_t *document)
{
    const char *format = json_string_value(json_object_get(document, "format"));
    json_int_t version = json_integer_value(json_object_get(document, "version"));

    if (!format || strcmp(format, "xtrace") != 0)
        message_error("%s is JSON, but not an xtrace report", path);
    else if (version < 1)
        message_error("%s is damaged: version should be a whole number from 1", path);
    else if (version > JSON_REPORT_VERSION)
        message_error(
            "%s is a version %lld report, and this xtrace reads version %d; use a newer one", path,
            version, JSON_REPORT_VERSION);
    else
        return true;
    return false;
}

bool saved_report_read(struct report *report, const char *path,
                       const struct xtrace_counter *const *known, struct plugin_registry *registry)
{
    struct reader reader = {0};
    struct stack_rows rows = {.reader = &reader};
    struct document document;
    bool readable =
        document_load(&document, path, stack_rows_take, &rows) && is_ours(path, document.root);
    counter_list counters = {0};

    for (; *known; known++) {
        if (json_object_get(document.root, (*known)->name))
            ARRAY_PUSH(counters, *known);
    }
    if (readable)
        list_plugins(&reader, document.root, registry, &counters);
    report_init(report, &counters);
    ARRAY_FINISH(counters);
    if (readable && !reader.fault) {
        read_run(&reader, document.root, report);
        read_counts(&reader, document.root, NULL, &report->total);
        readable = read_breakdowns(&reader, &document, report);
        read_calls(&rows, document.root, report);
    }
    if (readable && reader.fault)
        message_error("%s is damaged: %s", path, reader.fault);
    readable &= !reader.fault;
    if (readable && reader.lacks_active_lanes)
        message_note("%s has no figures for active lanes, so all its lanes count as active", path);
    free(reader.fault);
    stack_rows_finish(&rows);
    document_finish(&document);
    return readable;
}
