#include "report/csv.h"

#include <inttypes.h>
#include <string.h>

#include "report/call_figures.h"
#include "tables/intern.h"
#include "tables/sheet.h"
#include "util/escape.h"

void csv_text_write(FILE *out, const char *text)
{
    char *safe = escape_controls(text);
    bool quoted = strpbrk(safe, "\",;");

    if (quoted)
        fputc('"', out);
    if (*safe && strchr("=+-@", *safe))
        fputc('\'', out); // or it would be run as a formula
    for (const char *at = safe; *at; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    if (quoted)
        fputc('"', out);
    free(safe);
}

void csv_part_write(FILE *out, const char *by, const struct part *part)
{
    if (!part) {
        fputs(",,,", out);
        return;
    }
    fprintf(out, "%s,", by);
    csv_text_write(out, part->name);
    fputc(',', out);
    csv_text_write(out, part->module);
    fputc(',', out);
}

static void write_counts(FILE *out, const char *by, const struct part *part,
                         const struct counts *counts)
{
    cell_list cells = counts_cells(counts);
    double value;

    csv_part_write(out, by, part);
    fprintf(out, "instructions,%" PRIu64 "\n", counts->instructions);
    if (by == by_key_names[BY_REGION]) {
        csv_part_write(out, by, part);
        fprintf(out, "entries,%" PRIu64 "\n", counts->entries);
    }
    ARRAY_FOR_EACH(cell, cells) {
        char *path = cell_path(cell);

        csv_part_write(out, by, part);
        csv_text_write(out, path);
        fputc(',', out);
        if (cell->column->kind != XTRACE_TEXT)
            fprintf(out, "%" PRIu64, cell->value);
        else if (cell->value)
            csv_text_write(out, interned_text(cell->value));
        fputc('\n', out);
        free(path);
    }
    ARRAY_FINISH(cells);

    for (size_t i = 0; i < counts->sheet_count; i++) {
        const struct xtrace_counter *counter = counts->sheets[i]->counter;

        for (uint32_t ratio = 0; ratio < counter->ratio_count; ratio++) {
            if (counts_ratio(counts, &counter->ratios[ratio], &value)) {
                csv_part_write(out, by, part);
                fprintf(out, "%s.%s,%g\n", counter->name, counter->ratios[ratio].key, value);
            }
        }
    }
}

static void write_words(FILE *out, const char *by, const struct part *part, const char *metric,
                        const string_list *words)
{
    char *text = string_list_join(words);

    csv_part_write(out, by, part);
    fprintf(out, "%s,", metric);
    csv_text_write(out, text);
    fputc('\n', out);
    free(text);
}

static void write_part(FILE *out, const char *by, const struct part *part)
{
    write_counts(out, by, part, &part->counts);
    if (part->arguments.count)
        write_words(out, by, part, "arguments", &part->arguments);
}

static void write_called(FILE *out, const struct call_tree *tree)
{
    ARRAY_FOR_EACH(function, tree->functions) {
        for (size_t figure = 0; figure < call_figure_count(tree); figure++) {
            csv_part_write(out, CSV_BY_CALLS,
                           &(struct part){.name = function->name, .module = function->module});
            csv_text_write(out, call_figure_name(tree, figure));
            fprintf(out, ",%" PRIu64 "\n", call_figure(function, figure));
        }
    }
}

void csv_report_write(FILE *out, const struct report *report)
{
    fputs("by,name,module,metric,value\n", out);
    write_words(out, NULL, NULL, "command", &report->command);
    write_words(out, NULL, NULL, "filters", &report->filters);
    if (report->exit.how != STILL_RUNNING)
        fprintf(out, ",,,exit.%s,%d\n", report->exit.how == EXITED ? "code" : "signal",
                report->exit.number);
    fprintf(out, ",,,complete,%d\n", report->complete);
    fprintf(out, ",,,stepped,%" PRIu64 "\n,,,undecoded,%" PRIu64 "\n", report->stepped,
            report->undecoded);
    fprintf(out, ",,,threads,%" PRIu64 "\n,,,processes,%" PRIu64 "\n", report->threads,
            report->processes);
    write_counts(out, NULL, NULL, &report->total);
    for (int key = 0; key < BY_KEY_COUNT; key++) {
        ARRAY_FOR_EACH(part, report->by[key].parts)
            write_part(out, by_key_names[key], *part);
    }
    write_called(out, &report->calls);
}
