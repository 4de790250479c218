#include "report/saved/read.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "counters/plugins/registry.h"
#include "counters/plugins/restore.h"
#include "report/json.h"
#include "tables/intern.h"
#include "tables/plugin_layout.h"
#include "tables/sheet.h"
#include "util/message.h"

#define LIMIT ((size_t)SAVED_REPORT_LIMIT_MIB << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

struct report_source {
    FILE *file;
    size_t taken;
    int error;
};

// The keys that lead to a value, from the innermost out.
struct trail {
    const char *key;
    const struct trail *outer;
};

// Reading goes on after a fault, with empty values, but only the first is reported.
struct reader {
    const char *path;
    struct plugin_registry *registry;
    bool failed;
};

static size_t feed(void *buffer, size_t size, void *user)
{
    struct report_source *source = user;
    size_t got = fread(buffer, 1, size, source->file), mark = strlen(BYTE_ORDER_MARK);

    if (ferror(source->file))
        source->error = errno;
    if (!source->taken && got >= mark && memcmp(buffer, BYTE_ORDER_MARK, mark) == 0)
        memset(buffer, ' ', mark);
    source->taken += got;
    return source->taken > LIMIT ? (size_t)-1 : got;
}

static json_t *load(const char *path)
{
    struct report_source source = {.file = fopen(path, "re")};
    json_t *document = NULL;
    json_error_t error;
    struct stat file;

    if (!source.file || fstat(fileno(source.file), &file))
        source.error = errno;
    else if ((size_t)file.st_size > LIMIT)
        source.taken = file.st_size;
    else
        document = json_load_callback(feed, &source, JSON_REJECT_DUPLICATES, &error);
    if (source.file)
        fclose(source.file);

    if (source.error)
        message_error("cannot read %s: %s", path, strerror(source.error));
    else if (source.taken > LIMIT)
        message_error("%s is over %d MiB, the limit for a saved report", path,
                      SAVED_REPORT_LIMIT_MIB);
    else if (document)
        return document;
    else if (!source.taken)
        message_error("%s is empty", path);
    else if (json_error_code(&error) == json_error_premature_end_of_input)
        message_error("%s is truncated at line %d", path, error.line);
    else
        message_error("%s is not a report saved with --format=json, in UTF-8: line %d: %s", path,
                      error.line, error.text);
    json_decref(document);
    return NULL;
}

static void fail(struct reader *reader, const struct trail *at, const char *wanted)
{
    char *path = xstrdup(at->key);

    while ((at = at->outer)) {
        char *longer = xasprintf("%s.%s", at->key, path);

        free(path);
        path = longer;
    }
    if (!reader->failed)
        message_error("%s is damaged: %s should be %s", reader->path, path, wanted);
    reader->failed = true;
    free(path);
}

// NULL if it is absent, or of another type, which is a fault.
static json_t *get(struct reader *reader, json_t *object, const struct trail *at, json_type type)
{
    static const char *const names[] = {
        [JSON_OBJECT] = "an object",
        [JSON_ARRAY] = "an array",
        [JSON_STRING] = "a string",
        [JSON_INTEGER] = "a whole number",
    };
    json_t *value = json_object_get(object, at->key);

    if (!value || json_typeof(value) == type)
        return value;
    fail(reader, at, names[type]);
    return NULL;
}

// Keys are added over time, so one that is absent is no fault.
static uint64_t get_count(struct reader *reader, json_t *object, const struct trail *outer,
                          const char *key)
{
    struct trail at = {key, outer};
    json_int_t count = json_integer_value(get(reader, object, &at, JSON_INTEGER));

    if (count < 0)
        fail(reader, &at, "0 or more");
    return count;
}

static const char *get_text(struct reader *reader, json_t *object, const struct trail *outer,
                            const char *key)
{
    const char *text =
        json_string_value(get(reader, object, &(struct trail){key, outer}, JSON_STRING));

    return intern(text ? text : "");
}

static void get_texts(struct reader *reader, json_t *object, const char *key, string_list *texts)
{
    struct trail at = {key, NULL};
    json_t *array = get(reader, object, &at, JSON_ARRAY), *item;
    size_t index;

    json_array_foreach(array, index, item) {
        if (json_is_string(item))
            ARRAY_PUSH(*texts, intern(json_string_value(item)));
        else
            fail(reader, &at, "an array of strings");
    }
}

static void require(struct reader *reader, json_t *object, const struct trail *outer,
                    const char *key)
{
    if (!json_object_get(object, key))
        fail(reader, &(struct trail){key, outer}, "present");
}

static void read_cells(struct reader *reader, json_t *object, const struct trail *at,
                       const struct xtrace_table *table, uint64_t *cells)
{
    for (uint32_t i = 0; i < table->column_count; i++) {
        const char *key = table->columns[i].key;

        if (table->columns[i].kind != XTRACE_TEXT)
            cells[i] = get_count(reader, object, at, key);
        else if (json_object_get(object, key))
            cells[i] = xtrace_name(get_text(reader, object, at, key));
    }
}

static void read_table(struct reader *reader, json_t *holder, const struct trail *outer,
                       struct xtrace_sheet *sheet, uint32_t index)
{
    const struct xtrace_table *table = &sheet->counter->tables[index];
    struct trail inner = {table->key, outer}, row = {NULL, table->key ? &inner : outer};
    json_t *value;

    if (table->key)
        holder = get(reader, holder, &inner, JSON_OBJECT);
    if (table->shape == XTRACE_TOTALS) {
        read_cells(reader, holder, row.outer, table, xtrace_cells(sheet, index, 0));
    } else if (table->shape == XTRACE_FIXED_ROWS) {
        for (uint32_t i = 0; i < table->row_count; i++) {
            row.key = table->rows[i].key;
            value = get(reader, holder, &row, JSON_OBJECT);
            read_cells(reader, value, &row, table, xtrace_cells(sheet, index, i));
        }
    } else if (table->shape == XTRACE_NAMED_ROWS) {
        json_object_foreach(holder, row.key, value) {
            if (!json_is_object(value))
                fail(reader, &row, "an object");
            read_cells(reader, value, &row, table,
                       xtrace_cells(sheet, index, xtrace_name(row.key)));
        }
    }
}

static void read_counts(struct reader *reader, json_t *object, const struct trail *outer,
                        struct counts *counts)
{
    require(reader, object, outer, "instructions");
    counts->instructions = get_count(reader, object, outer, "instructions");
    for (size_t i = 0; i < counts->sheet_count; i++) {
        struct xtrace_sheet *sheet = counts->sheets[i];
        const char *plugin = counter_plugin_name(sheet->counter);
        struct trail plugins = {PLUGINS_KEY, outer};
        struct trail at = {plugin ? plugin : sheet->counter->name, plugin ? &plugins : outer};
        json_t *holder = plugin ? get(reader, object, &plugins, JSON_OBJECT) : object;
        json_t *section = get(reader, holder, &at, JSON_OBJECT);

        for (uint32_t table = 0; table < sheet->counter->table_count; table++)
            read_table(reader, section, &at, sheet, table);
    }
}

static void read_part(struct reader *reader, json_t *object, const struct trail *at,
                      struct report *report, enum by_key key)
{
    struct counts counts;

    require(reader, object, at, "name");
    struct part *part = report_part(report, key, get_text(reader, object, at, "name"),
                                    get_text(reader, object, at, "module"));
    part->pid = (pid_t)get_count(reader, object, at, "pid");
    part->tid = (pid_t)get_count(reader, object, at, "tid");
    counts_init(&counts, &report->counters);
    read_counts(reader, object, at, &counts);
    counts_add(&part->counts, &counts);
    counts_finish(&counts);
}

static void read_breakdowns(struct reader *reader, json_t *document, struct report *report)
{
    struct trail outer = {"by", NULL};
    json_t *by = get(reader, document, &outer, JSON_OBJECT);

    for (int key = 0; key < BY_KEY_COUNT; key++) {
        struct trail at = {by_key_names[key], &outer};
        json_t *parts = get(reader, by, &at, JSON_ARRAY), *part;
        size_t index;

        report->by[key].present = parts;
        json_array_foreach(parts, index, part) {
            char number[24];

            snprintf(number, sizeof number, "%zu", index);
            read_part(reader, part, &(struct trail){number, &at}, report, key);
        }
    }
}

static struct program_exit read_exit(struct reader *reader, json_t *document)
{
    struct trail at = {"exit", NULL};

    if (json_is_null(json_object_get(document, at.key)))
        return (struct program_exit){STILL_RUNNING, 0};

    json_t *exit = get(reader, document, &at, JSON_OBJECT);
    if (json_object_get(exit, "signal"))
        return (struct program_exit){KILLED, (int)get_count(reader, exit, &at, "signal")};
    return (struct program_exit){EXITED, (int)get_count(reader, exit, &at, "code")};
}

static void read_run(struct reader *reader, json_t *document, struct report *report)
{
    json_t *complete = json_object_get(document, "complete");

    if (!json_is_boolean(complete))
        fail(reader, &(struct trail){"complete", NULL}, "true or false");
    report->complete = json_is_true(complete);
    report->aslr = json_is_true(json_object_get(document, "aslr"));
    get_texts(reader, document, "command", &report->command);
    get_texts(reader, document, "filters", &report->filters);
    get_texts(reader, document, "cpu_features", &report->cpu_features);
    report->engine = get_text(reader, document, NULL, "engine");
    report->exit = read_exit(reader, document);
    report->stepped = get_count(reader, document, NULL, "stepped");
    report->undecoded = get_count(reader, document, NULL, "undecoded");
    report->threads = get_count(reader, document, NULL, "threads");
    report->processes = get_count(reader, document, NULL, "processes");
    if (json_object_get(document, "runs"))
        report->runs = get_count(reader, document, NULL, "runs");
}

static void list_plugins(struct reader *reader, json_t *document, counter_list *counters)
{
    json_t *plugins = get(reader, document, &(struct trail){PLUGINS_KEY, NULL}, JSON_OBJECT);
    json_t *layouts = json_object_get(document, LAYOUTS_KEY), *section;
    const char *name;

    if (json_object_size(plugins) > MOST_PLUGINS)
        fail(reader, &(struct trail){PLUGINS_KEY, NULL}, "64 at most");
    json_object_foreach(plugins, name, section) {
        if (reader->failed)
            return;

        char *fault;
        const struct xtrace_counter *counter =
            plugin_restore(reader->registry, name, json_object_get(layouts, name), &fault);
        if (counter)
            ARRAY_PUSH(*counters, counter);
        else
            message_error("%s is damaged: " LAYOUTS_KEY ".%s: %s", reader->path, name, fault);
        reader->failed = !counter;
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
    json_t *document = load(path);
    struct reader reader = {
        .path = path, .registry = registry, .failed = !document || !is_ours(path, document)};
    counter_list counters = {0};

    for (; *known; known++) {
        if (json_object_get(document, (*known)->name))
            ARRAY_PUSH(counters, *known);
    }
    list_plugins(&reader, document, &counters);
    report_init(report, &counters);
    ARRAY_FINISH(counters);
    if (!reader.failed) {
        read_run(&reader, document, report);
        read_counts(&reader, document, NULL, &report->total);
        read_breakdowns(&reader, document, report);
    }
    json_decref(document);
    return !reader.failed;
}
