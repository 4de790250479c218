#include "report/json.h"

#include "report/calls_json.h"
#include "report/conditions_json.h"
#include "tables/intern.h"
#include "tables/plugin_layout.h"
#include "tables/sheet.h"
#include "util/escape.h"

#define NUMBER_STYLE JSON_REAL_PRECISION(6)

static json_t *json_text_list(const string_list *texts)
{
    json_t *array = must_have(json_array());

    ARRAY_FOR_EACH(text, *texts)
        json_array_append_new(array, json_text(*text));
    return array;
}

static void set(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value))
        must_have(NULL);
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
    set(object, key, json_integer((json_int_t)count));
}

// A new object within `parent`, or for no key the parent itself.
static json_t *add_object(json_t *parent, const char *key)
{
    if (!key)
        return parent;

    json_t *object = json_object();
    char *valid = escape_invalid(key);
    set(parent, valid, object);
    free(valid);
    return object;
}

// The object under `key`, which is added if it is new.
static json_t *shared_object(json_t *parent, const char *key)
{
    json_t *object = json_object_get(parent, key);

    return object ? object : add_object(parent, key);
}

static void add_table(json_t *section, const struct xtrace_sheet *sheet, uint32_t index)
{
    const struct xtrace_table *table = &sheet->counter->tables[index];
    json_t *holder = add_object(section, table->key);
    sheet_row_list rows = sheet_rows(sheet, index);

    ARRAY_FOR_EACH(row, rows) {
        json_t *object = add_object(holder, row->name);

        for (uint32_t i = 0; i < table->column_count; i++) {
            if (table->columns[i].kind != XTRACE_TEXT)
                set_count(object, table->columns[i].key, row->cells[i]);
            else if (row->cells[i])
                set(object, table->columns[i].key, json_text(interned_text(row->cells[i])));
        }
    }
    ARRAY_FINISH(rows);
}

static void add_sheets(json_t *object, const struct counts *counts)
{
    for (size_t i = 0; i < counts->sheet_count; i++) {
        const struct xtrace_counter *counter = counts->sheets[i]->counter;
        const char *plugin = counter_plugin_name(counter);
        json_t *section = plugin ? add_object(shared_object(object, PLUGINS_KEY), plugin)
                                 : add_object(object, counter->name);
        double value;

        for (uint32_t table = 0; table < counter->table_count; table++) {
            if (counter->tables[table].shape != XTRACE_WORKING)
                add_table(section, counts->sheets[i], table);
        }
        for (uint32_t ratio = 0; ratio < counter->ratio_count; ratio++) {
            if (counts_ratio(counts, &counter->ratios[ratio], &value))
                set(section, counter->ratios[ratio].key, json_real(value));
        }
    }
}

static json_t *describe_exit(struct program_exit exit)
{
    if (exit.how == STILL_RUNNING)
        return json_null();
    return json_pack("{si}", exit.how == EXITED ? "code" : "signal", exit.number);
}

static json_t *describe_run(const struct report *report)
{
    json_t *run =
        must_have(json_pack("{ss si}", "format", "xtrace", "version", JSON_REPORT_VERSION));

    set(run, "command", json_text_list(&report->command));
    set(run, "engine", json_text(report->engine));
    set(run, "exit", describe_exit(report->exit));
    set(run, "complete", json_boolean(report->complete));
    set(run, "aslr", json_boolean(report->aslr));
    set_count(run, "instructions", report->total.instructions);
    set_count(run, "stepped", report->stepped);
    set_count(run, "undecoded", report->undecoded);
    set_count(run, "threads", report->threads);
    set_count(run, "processes", report->processes);
    set_count(run, "runs", report->runs);
    set(run, "filters", json_text_list(&report->filters));
    set(run, "cpu_features", json_text_list(&report->cpu_features));
    conditions_json_add(run, &report->conditions);
    if (report->debug)
        set(run, "debug", json_incref(report->debug));
    add_sheets(run, &report->total);
    ARRAY_FOR_EACH(counter, report->counters) {
        const char *plugin = counter_plugin_name(*counter);

        if (plugin)
            set(shared_object(run, LAYOUTS_KEY), plugin, layout_describe(*counter));
    }
    return run;
}

static json_t *describe_part(enum by_key key, const struct part *part)
{
    json_t *object = must_have(json_object());

    set(object, "name", json_text(part->name));
    set(object, "module", json_text(part->module));
    if (part->pid)
        set_count(object, "pid", part->pid);
    if (part->tid)
        set_count(object, "tid", part->tid);
    if (part->arguments.count)
        set(object, "arguments", json_text_list(&part->arguments));
    if (key == BY_REGION)
        set_count(object, "entries", part->counts.entries);
    set_count(object, "instructions", part->counts.instructions);
    add_sheets(object, &part->counts);
    return object;
}

// A part at a time, each on a line: as one tree, a large program's would take gigabytes.
static void write_breakdowns(FILE *out, const struct report *report)
{
    bool any = false;

    for (int key = 0; key < BY_KEY_COUNT; key++) {
        if (!report->by[key].present)
            continue;
        fprintf(out, "%s\n    \"%s\": [", any ? "," : ",\n  \"by\": {", by_key_names[key]);
        ARRAY_FOR_EACH(part, report->by[key].parts) {
            json_t *object = describe_part(key, *part);

            fputs(part == report->by[key].parts.items ? "\n      " : ",\n      ", out);
            json_dumpf(object, out, JSON_COMPACT | NUMBER_STYLE);
            json_decref(object);
        }
        fputs("\n    ]", out);
        any = true;
    }
    if (any)
        fputs("\n  }", out);
}

void json_report_write(FILE *out, const struct report *report)
{
    json_t *run = describe_run(report), *value;
    const char *key, *separator = "{";

    json_object_foreach(run, key, value) {
        fprintf(out, "%s\n  \"%s\": ", separator, key);
        json_dumpf(value, out, JSON_ENCODE_ANY | NUMBER_STYLE);
        separator = ",";
    }
    write_breakdowns(out, report);
    if (report->calls.present) {
        fputs(",\n  \"calls\": ", out);
        calls_json_write(out, &report->calls);
    }
    fputs("\n}\n", out);
    json_decref(run);
}
