#include "report/callgrind.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "tables/intern.h"
#include "util/escape.h"

// Each kind of name is numbered apart. Names are told apart by pointer: one that comes under two
// pointers only gets two numbers.
struct writer {
    FILE *out;
    struct map modules, files, functions;
    const char *module, *function, *function_file, *file;
    const struct call_tree *tree;
    ARRAY(size_t) event_costs; // for each event, its place among the tree's costs
    struct map callees;        // by callee_key()
    struct map ambiguous; // the xtrace_name() of functions that need their module to be told apart
};

// What the calls of one function have in common.
struct callee {
    struct position entry;   // its file is the one under which readers list the function
    uint64_t called_costs[]; // the sum of the calls so far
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

static void write_function(struct writer *writer, const char *key, const char *module,
                           const char *function)
{
    assert(module);
    if (writer->ambiguous.count && map_get(&writer->ambiguous, xtrace_name(function)))
        function = intern_printf("%s (%s)", function, basename(module));
    write_name(writer->out, key, &writer->functions, function);
}

static void move_to(struct writer *writer, const char *module, const struct position *at)
{
    const char *file = file_of(at);

    if (module != writer->module || at->function != writer->function) {
        fputc('\n', writer->out);
        write_name(writer->out, "ob", &writer->modules, module);
        write_name(writer->out, "fl", &writer->files, file);
        write_function(writer, "fn", module, at->function);
        writer->module = module;
        writer->function = at->function;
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
        write_function(writer, "jfn", site->module, site->target.function);
    if (site->conditional)
        fprintf(out, "jcnd=%" PRIu64 "/%" PRIu64 " ", site->taken, site->executions);
    else
        fprintf(out, "jump=%" PRIu64 " ", site->taken);
    write_position(out, &site->target);
    fputc('\n', out);
    write_position(out, &site->at);
    fputc('\n', out);
}

static uint64_t callee_key(const char *module, const char *function)
{
    return xtrace_name(module) << 32 | xtrace_name(function);
}

// The first position that is given for a function stays.
static struct callee *callee_at(struct writer *writer, const char *module,
                                const struct position *at)
{
    uint64_t key = callee_key(module, at->function);
    struct callee *callee = map_get(&writer->callees, key);

    if (!callee) {
        callee = xcalloc(1, sizeof *callee + writer->tree->stacks.width * sizeof(uint64_t));
        callee->entry = *at;
        map_put(&writer->callees, key, callee);
    }
    return callee;
}

static void write_call(struct writer *writer, const struct site_call *call, const uint64_t *costs)
{
    struct callee *callee = callee_at(writer, call->callee_module, &call->callee);
    FILE *out = writer->out;

    move_to(writer, call->module, &call->at);
    if (call->callee_module != writer->module)
        write_name(out, "cob", &writer->modules, call->callee_module);
    if (file_of(&callee->entry) != writer->file)
        write_name(out, "cfi", &writer->files, file_of(&callee->entry));
    write_function(writer, "cfn", call->callee_module, call->callee.function);
    // A call from before counting began is not counted, but readers would take the costs after
    // calls=0 for the caller's own.
    fprintf(out, "calls=%" PRIu64 " ", call->calls ? call->calls : 1);
    write_position(out, &call->callee);
    fputc('\n', out);
    write_position(out, &call->at);
    ARRAY_FOR_EACH(cost, writer->event_costs)
        fprintf(out, " %" PRIu64, *cost < writer->tree->stacks.width ? costs[*cost] : 0);
    fputc('\n', out);
    for (size_t i = 0; i < writer->tree->stacks.width; i++)
        callee->called_costs[i] += costs[i];
}

// Readers take a function's inclusive costs from its calls. So a frame that no instruction called,
// such as a thread's first, gets a made-up caller.
static void write_outermost_calls(struct writer *writer)
{
    size_t width = writer->tree->stacks.width;
    uint64_t *rest = xcalloc(width, sizeof *rest);

    ARRAY_FOR_EACH(function, writer->tree->functions) {
        const struct callee *callee =
            map_get(&writer->callees, callee_key(function->module, function->name));

        if (function->inclusive[0] <= callee->called_costs[0])
            continue;
        for (size_t i = 0; i < width; i++)
            rest[i] = function->inclusive[i] - callee->called_costs[i];
        write_call(writer,
                   &(struct site_call){intern("???"),
                                       function->module,
                                       {.function = intern("[no caller]")},
                                       .callee = callee->entry},
                   rest);
    }
    free(rest);
}

// callgrind_annotate knows a function by its file and name alone. It would add up the _start of the
// loader and that of the program, though one lies under the other.
static void find_ambiguous(struct writer *writer)
{
    struct map seen = {0};

    MAP_FOR_EACH(item, &writer->callees) {
        const struct position *entry = &((const struct callee *)item->value)->entry;

        if (!map_add_key(&seen, callee_key(file_of(entry), entry->function)))
            map_add_key(&writer->ambiguous, xtrace_name(entry->function));
    }
    map_finish(&seen);
}

static void begin_calls(struct writer *writer, const struct report *report,
                        const headline_list *headlines)
{
    const call_column_list *columns = &report->calls.columns;
    const char *function = NULL;

    ARRAY_PUSH(writer->event_costs, 0);
    ARRAY_FOR_EACH(headline, *headlines) {
        size_t column = 0;

        while (column < columns->count &&
               strcmp(columns->items[column].event, headline->column->event) != 0)
            column++;
        ARRAY_PUSH(writer->event_costs, 1 + column);
    }
    ARRAY_FOR_EACH(site, report->sites) {
        if ((*site)->at.function != function)
            callee_at(writer, (*site)->module, &(*site)->at);
        function = (*site)->at.function;
    }
    ARRAY_FOR_EACH(call, report->site_calls) {
        callee_at(writer, (*call)->callee_module, &(*call)->callee);
        callee_at(writer, (*call)->module, &(*call)->at);
    }
    ARRAY_FOR_EACH(called, report->calls.functions)
        callee_at(writer, called->module, &(struct position){.function = called->name});
    find_ambiguous(writer);
}

static void write_site(struct writer *writer, const struct site *site, size_t headlines)
{
    move_to(writer, site->module, &site->at);
    write_position(writer->out, &site->at);
    fprintf(writer->out, " %" PRIu64, site->executions);
    for (size_t i = 0; i < headlines; i++)
        fprintf(writer->out, " %" PRIu64, site->headlines[i]);
    fputc('\n', writer->out);
    if (site->target.function && site->taken)
        write_jump(writer, site);
}

static bool comes_before(const struct site_call *call, const struct site *site)
{
    int order = call->module == site->module ? 0 : strcmp(call->module, site->module);

    return order ? order < 0 : call->at.address < site->at.address;
}

// A call follows the costs of its instruction, if that was counted.
static void write_body(struct writer *writer, const struct report *report, size_t headlines)
{
    struct site_call *const *calls = report->site_calls.items;
    size_t next = 0;

    ARRAY_FOR_EACH(site, report->sites) {
        for (; next < report->site_calls.count && comes_before(calls[next], *site); next++)
            write_call(writer, calls[next], calls[next]->inclusive);
        write_site(writer, *site, headlines);
    }
    for (; next < report->site_calls.count; next++)
        write_call(writer, calls[next], calls[next]->inclusive);
    write_outermost_calls(writer);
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
    struct writer writer = {.out = out, .tree = &report->calls};

    write_header(out, report, &headlines);
    if (report->calls.present)
        begin_calls(&writer, report, &headlines);
    write_body(&writer, report, headlines.count);
    fputc('\n', out);
    write_totals(out, "totals", report, &headlines);
    map_finish_and_free(&writer.modules);
    map_finish_and_free(&writer.files);
    map_finish_and_free(&writer.functions);
    map_finish_and_free(&writer.callees);
    map_finish(&writer.ambiguous);
    ARRAY_FINISH(writer.event_costs);
    ARRAY_FINISH(headlines);
}
