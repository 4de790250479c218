#include "report/text.h"

#include <string.h>

#include "report/calls_text.h"
#include "report/labels.h"
#include "report/text_table.h"
#include "tables/intern.h"

enum {
    ROOM_FOR_NAMES = 32, // what a breakdown's numbers leave of a terminal's width
};

static const char *plural(uint64_t count, const char *ending)
{
    return count == 1 ? "" : ending;
}

static void write_total(FILE *out, const struct report *report, const struct text_style *style)
{
    text_put(out, style, INK_STRONG, DIGIT_GROUPS(report->total.instructions));
    fprintf(out, " instruction%s", plural(report->total.instructions, "s"));
    if (report->undecoded)
        fprintf(out, ", %s of them undecoded", DIGIT_GROUPS(report->undecoded));
    if (!report->complete)
        text_put(out, style, INK_BAD, " (incomplete: part of the run was not counted)");
    fputc('\n', out);
}

const char *text_of_exit(struct program_exit exit)
{
    if (exit.how == STILL_RUNNING)
        return "still running";
    if (exit.how == EXITED)
        return intern_printf("exit status %d", exit.number);
    if (sigabbrev_np(exit.number))
        return intern_printf("ended by SIG%s", sigabbrev_np(exit.number));
    return intern_printf("ended by signal %d", exit.number);
}

void text_title_write(FILE *out, const struct text_style *style, const char *title,
                      const char *summary)
{
    fputc('\n', out);
    text_put(out, style, INK_TITLE, title);
    if (summary && *summary) {
        fputs("  ", out);
        text_put(out, style, INK_PLAIN, summary);
    }
    fputc('\n', out);
}

static void write_conditions(FILE *out, const struct conditions *conditions,
                             const struct text_style *style)
{
    if (!conditions->level)
        return;
    fputs("  run with --isa=", out);
    text_put(out, style, INK_PLAIN, conditions->level);
    if (conditions->repeatable)
        fprintf(out, " --repeatable=%lu", conditions->seed);
    fputc('\n', out);
}

static void write_heading(FILE *out, const struct report *report, const struct text_style *style)
{
    char *command = string_list_join(&report->command);
    char *filters = string_list_join(&report->filters);

    text_title_write(out, style, "xtrace", command);
    fputs("\n  ", out);
    write_total(out, report, style);
    fputs("  ", out);
    if (report->runs > 1)
        fprintf(out, "%s runs, ", DIGIT_GROUPS(report->runs));
    fprintf(out, "%s thread%s, %s process%s, ", DIGIT_GROUPS(report->threads),
            plural(report->threads, "s"), DIGIT_GROUPS(report->processes),
            plural(report->processes, "es"));
    fputs(text_of_exit(report->exit), out);
    fputs(", ", out);
    text_put(out, style, INK_PLAIN, report->engine);
    fputs(*filters ? " engine\n  counted with " : " engine", out);
    text_put(out, style, INK_PLAIN, filters);
    fputc('\n', out);
    write_conditions(out, &report->conditions, style);
    free(filters);
    free(command);
}

static void add_totals(struct columns *columns, struct xtrace_sheet *sheet, uint32_t index)
{
    const struct xtrace_table *table = &sheet->counter->tables[index];
    const uint64_t *cells = xtrace_cells(sheet, index, 0);

    for (uint32_t i = 0; i < table->column_count; i++) {
        const struct xtrace_column *column = &table->columns[i];

        if (column->flags & XTRACE_UNLISTED)
            continue;
        columns_new_line(columns);
        columns_left(columns, INK_PLAIN, "%s", column->title ? column->title : column->key);
        if (column->kind == XTRACE_TEXT)
            columns_right(columns, INK_STRONG, "%s", cells[i] ? interned_text(cells[i]) : "");
        else
            columns_count(columns, INK_STRONG, cells[i]);
        if (i && column->flags & XTRACE_OF_PREVIOUS)
            columns_percent(columns, cells[i], cells[i - 1]);
    }
}

// Totals and ratios in one list, and then the other tables.
static void write_sheet(FILE *out, const struct counts *counts, struct xtrace_sheet *sheet,
                        const struct text_style *style)
{
    const struct xtrace_counter *counter = sheet->counter;
    struct columns columns = {0};
    double value;

    text_title_write(out, style, counter->name, counter->summary);
    for (uint32_t i = 0; i < counter->table_count; i++) {
        if (counter->tables[i].shape == XTRACE_TOTALS)
            add_totals(&columns, sheet, i);
    }
    for (uint32_t i = 0; i < counter->ratio_count; i++) {
        if (counts_ratio(counts, &counter->ratios[i], &value)) {
            columns_new_line(&columns);
            columns_left(&columns, INK_PLAIN, "%s", counter->ratios[i].title);
            columns_right(&columns, INK_STRONG, "%.4g", value);
        }
    }
    if (columns.lines.count)
        fputc('\n', out);
    columns_write(&columns, out, style);

    for (uint32_t i = 0; i < counter->table_count; i++) {
        if (counter->tables[i].shape != XTRACE_TOTALS)
            text_table_write(out, style, sheet, i);
    }
}

void text_add_part(struct columns *columns, enum by_key key, const struct part *part)
{
    if (key == BY_MODULE) {
        columns_left(columns, INK_PLAIN, "%s", part->module);
    } else if (key == BY_REGION || key == BY_WINDOW) {
        columns_left(columns, INK_PLAIN, "%s", part->name);
    } else if (part->arguments.count) {
        char *words = string_list_join(&part->arguments);

        if (part->pid)
            columns_left(columns, INK_PLAIN, "%s (%s, pid %d) %s", part->name, part->module,
                         part->pid, words);
        else
            columns_left(columns, INK_PLAIN, "%s (%s) %s", part->name, part->module, words);
        free(words);
    } else if (part->pid) {
        columns_left(columns, INK_PLAIN, "%s (%s, %s %d)", part->name, part->module,
                     part->tid ? "tid" : "pid", part->tid ? part->tid : part->pid);
    } else {
        columns_left(columns, INK_PLAIN, "%s (%s)", part->name, part->module);
    }
}

// Gives up the bars, and then headlines from the left, until the names have room.
// Returns how many headlines went.
static size_t fit_breakdown(struct columns *columns, size_t headlines, bool has_entries,
                            unsigned width)
{
    size_t bars = 2, names = bars + 1 + headlines, next = bars;

    while (width && next < names &&
           columns_width(columns, names + has_entries) + ROOM_FOR_NAMES > width)
        columns_hide(columns, next++);
    return next > bars ? next - bars - 1 : 0;
}

static void write_hidden(FILE *out, const struct text_style *style, const headline_list *headlines,
                         size_t hidden)
{
    for (size_t i = 0; i < hidden; i++) {
        text_put(out, style, INK_FAINT, i ? ", " : "  no room for ");
        text_put(out, style, INK_FAINT, headlines->items[i].column->headline);
    }
    if (hidden)
        fputc('\n', out);
}

static void write_breakdown(FILE *out, const struct report *report, enum by_key key,
                            const struct text_style *style)
{
    const struct breakdown *breakdown = &report->by[key];
    size_t count = breakdown->parts.count;
    size_t shown = text_rows_shown(style, count);
    headline_list headlines = headlines_of(&report->counters, false);
    struct columns columns = {0};
    struct labels labels = {0};

    labels_add(&labels, report, key);
    columns_new_line(&columns);
    columns_right(&columns, INK_FAINT, "instructions");
    columns_right(&columns, INK_FAINT, "share");
    columns_bar(&columns, style, 0, 0);
    ARRAY_FOR_EACH(headline, headlines)
        columns_right(&columns, INK_FAINT, "%s", headline->column->headline);
    if (key == BY_REGION)
        columns_right(&columns, INK_FAINT, "entries");
    columns_left(&columns, INK_FAINT, "%s", by_key_names[key]);

    for (size_t i = 0; i < shown; i++) {
        const struct part *part = breakdown->parts.items[i];
        const struct counts *counts = &part->counts;
        struct part label = labels_shorten(&labels, key, part);

        columns_new_line(&columns);
        columns_count(&columns, INK_STRONG, counts->instructions);
        columns_percent(&columns, counts->instructions, report->total.instructions);
        columns_bar(&columns, style, counts->instructions,
                    breakdown->parts.items[0]->counts.instructions);
        ARRAY_FOR_EACH(headline, headlines)
            columns_count(&columns, INK_PLAIN, counts_headline(counts, headline));
        if (key == BY_REGION)
            columns_count(&columns, INK_PLAIN, counts->entries);
        text_add_part(&columns, key, key == BY_MODULE ? part : &label);
    }
    labels_finish(&labels);

    size_t hidden = fit_breakdown(&columns, headlines.count, key == BY_REGION, style->width);
    char *title = xasprintf("by %s", by_key_names[key]);
    text_title_write(out, style, title, NULL);
    fputc('\n', out);
    columns_write(&columns, out, style);
    columns_write_rest(out, style, count - shown);
    write_hidden(out, style, &headlines, hidden);
    free(title);
    ARRAY_FINISH(headlines);
}

void text_report_write(FILE *out, const struct report *report, const struct text_style *style)
{
    bool total_alone = !report->counters.count && !report->calls.present;

    for (int key = 0; key < BY_KEY_COUNT; key++)
        total_alone &= !report->by[key].present;
    if (total_alone) {
        write_total(out, report, style);
        return;
    }

    write_heading(out, report, style);
    for (size_t i = 0; i < report->total.sheet_count; i++)
        write_sheet(out, &report->total, report->total.sheets[i], style);
    for (int key = 0; key < BY_KEY_COUNT; key++) {
        if (report->by[key].present)
            write_breakdown(out, report, key, style);
    }
    if (report->calls.present)
        calls_text_write(out, &report->calls, style);
}
