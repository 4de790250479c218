#include "report/pin.h"

#include <inttypes.h>
#include <string.h>

#include "tables/intern.h"
#include "tables/plugin_layout.h"
#include "util/escape.h"

// The counter that a file is for has every path that the file asks for.
static uint64_t value_at(const struct counts *counts, const char *prefix, const char *key,
                         const char *suffix)
{
    char *path = xasprintf("%s%s%s", prefix, key, suffix);
    uint64_t value = 0;

    counts_find(counts, path, &value);
    free(path);
    return value;
}

static void write_inscount(FILE *out, const struct counts *counts)
{
    fprintf(out, "Count %" PRIu64 "\n", counts->instructions);
}

static void write_regcount(FILE *out, const struct counts *counts)
{
    static const char *const kinds[][2] = {{"Analysis", ""}, {"Instrumentation", "static_"}};

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        fprintf(out, "Read Register Count (%s):%" PRIu64 "\n", kinds[i][0],
                value_at(counts, "regcount.", kinds[i][1], "reads"));
        fprintf(out, "Write Register Count (%s):%" PRIu64 "\n", kinds[i][0],
                value_at(counts, "regcount.", kinds[i][1], "writes"));
    }
}

static void begin_counts(FILE *out, const char *title)
{
    fprintf(out, "# %s\n#\n# $dynamic-counts\n#\n", title);
}

static void end_counts(FILE *out)
{
    fputs("#\n# eof\n", out);
}

static void write_label(FILE *out, size_t row, const char *key)
{
    char label[32];

    snprintf(label, sizeof label, "%s", key);
    for (char *at = strchr(label, '_'); at; at = strchr(at, '_'))
        *at = '-';
    fprintf(out, "%zu %-16s", 4010 + row, label);
}

static void write_seen_and_taken(FILE *out, const struct counts *counts, const char *row)
{
    fprintf(out, "%16" PRIu64 " %16" PRIu64 "\n", value_at(counts, "jumpmix.", row, ".seen"),
            value_at(counts, "jumpmix.", row, ".taken"));
}

static void write_jumpmix(FILE *out, const struct counts *counts)
{
    static const char *const rows[] = {"call",    "indirect_call", "branch", "indirect_branch",
                                       "syscall", "return"};

    begin_counts(out, "JUMPMIX");
    fputs("4000 *total ", out);
    write_seen_and_taken(out, counts, "total");
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        write_label(out, i, rows[i]);
        write_seen_and_taken(out, counts, rows[i]);
    }
    end_counts(out);
}

static void write_memaccess(FILE *out, const struct counts *counts)
{
    static const char *const rows[] = {"reads",      "writes", "bytes_read", "bytes_written",
                                       "prefetches", "read2",  "read_write", "rep_rounds"};

    begin_counts(out, "MEMACCESS");
    fprintf(out, "4000 *total %16" PRIu64 "\n",
            value_at(counts, "memaccess.", "reads", "") +
                value_at(counts, "memaccess.", "writes", ""));
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        write_label(out, i, rows[i]);
        fprintf(out, "%16" PRIu64 "\n", value_at(counts, "memaccess.", rows[i], ""));
    }
    end_counts(out);
}

// Every number, under its path within the plugin's report.
static void write_plugin(FILE *out, const struct counts *counts,
                         const struct xtrace_counter *plugin)
{
    cell_list cells = counts_cells(counts);
    size_t number = 4010;

    begin_counts(out, counter_plugin_name(plugin));
    ARRAY_FOR_EACH(cell, cells) {
        if (cell->counter != plugin->name || cell->column->kind == XTRACE_TEXT)
            continue;

        char *path = cell_path(cell), *label = escape_controls(path + strlen(plugin->name) + 1);
        fprintf(out, "%zu %-15s %16" PRIu64 "\n", number++, label, cell->value);
        free(label);
        free(path);
    }
    end_counts(out);
    ARRAY_FINISH(cells);
}

struct pin_file {
    const char *counter, *name;
    void (*write)(FILE *out, const struct counts *counts);
};

static const struct pin_file *find_file(const struct xtrace_counter *counter)
{
    static const struct pin_file total = {NULL, "inscount.out", write_inscount};
    static const struct pin_file files[] = {
        {"regcount", "regcount.txt", write_regcount},
        {"jumpmix", "jumpmix.out", write_jumpmix},
        {"memaccess", "memaccess.out", write_memaccess},
    };

    if (!counter)
        return &total;
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (strcmp(files[i].counter, counter->name) == 0)
            return &files[i];
    }
    return NULL;
}

const char *pin_file_name(const struct xtrace_counter *counter)
{
    const struct pin_file *file = find_file(counter);

    if (file)
        return file->name;
    return counter_plugin_name(counter) ? intern_printf("%s.out", counter->name) : NULL;
}

void pin_file_write(FILE *out, const struct counts *counts, const struct xtrace_counter *counter)
{
    const struct pin_file *file = find_file(counter);

    if (file)
        file->write(out, counts);
    else
        write_plugin(out, counts, counter);
}
