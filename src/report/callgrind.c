#include "report/callgrind.h"

#include <inttypes.h>

#include "util/escape.h"

// Each kind of name is numbered apart. Names are told apart by pointer: one that comes under two
// pointers only gets two numbers.
struct writer {
    FILE *out;
    struct map modules, files, functions;
    const char *module, *function, *function_file, *file;
};

static const char *file_of(const struct position *position)
{
    static const char unknown[] = "???";

    return position->file ? position->file : unknown;
}

static void write_text(FILE *out, const char *text)
{
    char *safe = escape_controls(text);

    fprintf(out, " %s\n", safe);
    free(safe);
}

// "fn=(3) main" the first time, and "fn=(3)" from then on.
static void write_name(FILE *out, const char *key, struct map *numbers, const char *name)
{
    size_t *number = map_get(numbers, (uintptr_t)name);

    if (number) {
        fprintf(out, "%s=(%zu)\n", key, *number);
        return;
    }
    number = xmemdup(&(size_t){numbers->count + 1}, sizeof *number);
    map_put(numbers, (uintptr_t)name, number);
    fprintf(out, "%s=(%zu)", key, *number);
    write_text(out, name);
}

static void move_to(struct writer *writer, const struct site *site)
{
    const char *file = file_of(&site->at);

    if (site->module != writer->module || site->at.function != writer->function) {
        fputc('\n', writer->out);
        write_name(writer->out, "ob", &writer->modules, site->module);
        write_name(writer->out, "fl", &writer->files, file);
        write_name(writer->out, "fn", &writer->functions, site->at.function);
        writer->module = site->module;
        writer->function = site->at.function;
        writer->function_file = file;
    } else if (file != writer->file) {
        write_name(writer->out, file == writer->function_file ? "fe" : "fi", &writer->files, file);
    }
    writer->file = file;
}

static void write_position(FILE *out, const struct position *position)
{
    fprintf(out, "0x%" PRIx64 " %u", position->address, position->line);
}

static void write_jump(struct writer *writer, const struct site *site)
{
    FILE *out = writer->out;

    if (file_of(&site->target) != writer->file)
        write_name(out, "jfi", &writer->files, file_of(&site->target));
    if (site->target.function != writer->function)
        write_name(out, "jfn", &writer->functions, site->target.function);
    if (site->conditional)
        fprintf(out, "jcnd=%" PRIu64 "/%" PRIu64 " ", site->taken, site->executions);
    else
        fprintf(out, "jump=%" PRIu64 " ", site->taken);
    write_position(out, &site->target);
    fputc('\n', out);
    write_position(out, &site->at);
    fputc('\n', out);
}

static void write_totals(FILE *out, const char *key, const struct report *report,
                         const headline_list *headlines)
{
    fprintf(out, "%s: %" PRIu64, key, report->total.instructions);
    ARRAY_FOR_EACH(headline, *headlines)
        fprintf(out, " %" PRIu64, counts_headline(&report->total, headline));
    fputc('\n', out);
}

static void write_header(FILE *out, const struct report *report, const headline_list *headlines)
{
    char *command = string_list_join(&report->command);

    fputs("# callgrind format\nversion: 1\ncreator: xtrace\ncmd:", out);
    write_text(out, command);
    free(command);
    ARRAY_FOR_EACH(filter, report->filters) {
        fputs("desc: Option:", out);
        write_text(out, *filter);
    }
    if (!report->complete)
        fputs("desc: Incomplete: part of the run was not counted\n", out);
    fputs("positions: instr line\nevent: Ir : instructions\n", out);
    ARRAY_FOR_EACH(headline, *headlines)
        fprintf(out, "event: %s : %s\n", headline->column->event, headline->column->headline);
    fputs("events: Ir", out);
    ARRAY_FOR_EACH(headline, *headlines)
        fprintf(out, " %s", headline->column->event);
    fputc('\n', out);
    write_totals(out, "summary", report, headlines);
}

void callgrind_report_write(FILE *out, const struct report *report)
{
    headline_list headlines = headlines_of(&report->counters, true);
    struct writer writer = {.out = out};

    write_header(out, report, &headlines);
    ARRAY_FOR_EACH(item, report->sites) {
        const struct site *site = *item;

        move_to(&writer, site);
        write_position(out, &site->at);
        fprintf(out, " %" PRIu64, site->executions);
        for (size_t i = 0; i < headlines.count; i++)
            fprintf(out, " %" PRIu64, site->headlines[i]);
        fputc('\n', out);
        if (site->target.function && site->taken)
            write_jump(&writer, site);
    }
    fputc('\n', out);
    write_totals(out, "totals", report, &headlines);
    map_finish_and_free(&writer.modules);
    map_finish_and_free(&writer.files);
    map_finish_and_free(&writer.functions);
    ARRAY_FINISH(headlines);
}
