#include "valgrind/tool_files.h"

#include <inttypes.h>
#include <string.h>

#include "util/escape.h"

#define INCOMPLETE_LINE "desc: Incomplete: part of the run was not counted\n"

enum name_kind { NAME_MODULE, NAME_FILE, NAME_FUNCTION, NAME_KINDS };

struct part_writer {
    FILE *out;
    const struct settings *settings;
    struct graph_nodes *nodes;
    struct map numbers[NAME_KINDS]; // of the names that have been written, by xtrace_name()
    const struct graph_node *node;
    const char *module, *function_file;
    struct position last;
};

static void write_line(FILE *out, const char *start, const char *text)
{
    char *safe = escape_controls(text);

    fprintf(out, "%s%s\n", start, safe);
    free(safe);
}

static void write_command(FILE *out, const char *start, const struct guest_process *process)
{
    char *command = string_list_join(&process->command);

    write_line(out, start, command);
    free(command);
}

static void write_caches(FILE *out, const struct settings *settings)
{
    static const char *const names[CACHE_LEVELS] = {"I1", "D1", "LL"};

    for (size_t level = 0; level < CACHE_LEVELS; level++) {
        const struct cache_shape *shape = &settings->models.shapes[level];

        if (!settings->models.caches) {
            if (settings->tool == CALLGRIND)
                fprintf(out, "desc: %s cache: \n", names[level]);
            continue;
        }
        fprintf(out, "desc: %s cache: %s%u B, %u B, ", names[level],
                settings->tool == CACHEGRIND ? "        " : "", shape->size, shape->line);
        if (shape->ways == 1)
            fputs("direct-mapped\n", out);
        else
            fprintf(out, "%u-way associative\n", shape->ways);
    }
}

static void write_costs(FILE *out, const char *start, const struct settings *settings,
                        const struct costs *costs)
{
    fputs(start, out);
    if (costs)
        costs_write(out, settings, costs);
    else
        costs_write_names(out, settings);
    fputc('\n', out);
}

static bool differ(const char *one, const char *other)
{
    return one != other && (!one || strcmp(one, other) != 0);
}

void cachegrind_file_write(FILE *out, const struct dumped_part *part)
{
    const struct settings *settings = part->process->guest->settings;
    struct position last = {0};

    write_caches(out, settings);
    if (part->is_incomplete)
        fputs(INCOMPLETE_LINE, out);
    write_command(out, "cmd: ", part->process);
    write_costs(out, "events:", settings, NULL);
    ARRAY_FOR_EACH(line, part->lines) {
        if (differ(last.file, line->at.file))
            write_line(out, "fl=", line->at.file);
        if (differ(last.file, line->at.file) || differ(last.function, line->at.function))
            write_line(out, "fn=", line->at.function);
        last = line->at;
        fprintf(out, "%u", last.line);
        write_costs(out, "", settings, &line->costs);
    }
    write_costs(out, "summary:", settings, &part->total);
}

// Under --compress-strings, "fn=(3) main" the first time, and "fn=(3)" from then on.
static void write_name(struct part_writer *writer, const char *key, enum name_kind kind,
                       const char *name)
{
    fprintf(writer->out, "%s=", key);
    if (!writer->settings->compress_strings) {
        write_line(writer->out, "", name);
        return;
    }

    struct map *numbers = &writer->numbers[kind];
    uintptr_t known = (uintptr_t)map_get(numbers, xtrace_name(name));
    if (!known)
        map_put(numbers, xtrace_name(name), (void *)(numbers->count + 1));
    fprintf(writer->out, "(%zu)", known ? known : numbers->count);
    write_line(writer->out, known ? "" : " ", known ? "" : name);
}

static void write_number(const struct part_writer *writer, uint64_t number, uint64_t last,
                         bool is_address)
{
    enum { NEAR = 100 };
    int64_t distance = (int64_t)(number - last);

    if (!writer->settings->compress_pos || !last || distance <= -NEAR || distance >= NEAR)
        fprintf(writer->out, is_address ? "%#" PRIx64 : "%" PRIu64, number);
    else if (distance)
        fprintf(writer->out, "%+" PRId64, distance);
    else
        fputc('*', writer->out);
}

// Relative to that of the last line of costs.
static void write_position(const struct part_writer *writer, const struct position *position)
{
    if (writer->settings->dump_instr)
        write_number(writer, position->address, writer->last.address, true);
    if (writer->settings->dump_instr && writer->settings->dump_line)
        fputc(' ', writer->out);
    if (writer->settings->dump_line)
        write_number(writer, position->line, writer->last.line, false);
}

static void move_to(struct part_writer *writer, const struct cost_line *line)
{
    if (line->node != writer->node) {
        struct position entry = graph_nodes_entry(writer->nodes, line->node);
        const char *module = line->node->function->module->path;

        fputc('\n', writer->out);
        if (differ(writer->module, module))
            write_name(writer, "ob", NAME_MODULE, module);
        write_name(writer, "fl", NAME_FILE, entry.file);
        write_name(writer, "fn", NAME_FUNCTION, entry.function);
        writer->node = line->node;
        writer->module = module;
        writer->function_file = entry.file;
        writer->last = (struct position){.file = entry.file};
    }
    if (differ(writer->last.file, line->at.file)) {
        write_name(writer, differ(writer->function_file, line->at.file) ? "fi" : "fe", NAME_FILE,
                   line->at.file);
        writer->last = (struct position){.file = line->at.file};
    }
}

static void write_call(struct part_writer *writer, const struct cost_line *line)
{
    struct position entry = graph_nodes_entry(writer->nodes, line->callee);
    const char *module = line->callee->function->module->path;

    if (differ(writer->module, module))
        write_name(writer, "cob", NAME_MODULE, module);
    if (differ(writer->last.file, entry.file))
        write_name(writer, "cfi", NAME_FILE, entry.file);
    write_name(writer, "cfn", NAME_FUNCTION, entry.function);
    fprintf(writer->out, "calls=%" PRIu64 " ", line->count);
    write_position(writer, &entry);
    fputc('\n', writer->out);
}

static void write_jump(struct part_writer *writer, const struct cost_line *line)
{
    if (differ(writer->last.file, line->target.file))
        write_name(writer, "jfi", NAME_FILE, line->target.file);
    if (line->kind == LINE_JUMP)
        fprintf(writer->out, "jump=%" PRIu64 " ", line->count);
    else
        fprintf(writer->out, "jcnd=%" PRIu64 "/%" PRIu64 " ", line->count, line->executions);
    write_position(writer, &line->target);
    fputc('\n', writer->out);
}

static void write_cost_line(struct part_writer *writer, const struct cost_line *line)
{
    bool is_jump = line->kind == LINE_JUMP || line->kind == LINE_CONDITIONAL_JUMP;

    if (is_jump && !line->count)
        return;
    move_to(writer, line);
    if (is_jump)
        write_jump(writer, line);
    else if (line->kind == LINE_CALL)
        write_call(writer, line);
    write_position(writer, &line->at);
    writer->last = line->at;
    if (!is_jump)
        costs_write(writer->out, writer->settings, &line->costs);
    fputc('\n', writer->out);
}

static void write_header(FILE *out, const struct dumped_part *part)
{
    const struct guest_process *process = part->process;
    const struct settings *settings = process->guest->settings;

    if (!part->is_appended) {
        fprintf(out,
                "# callgrind format\nversion: 1\ncreator: xtrace-valgrind-" XTRACE_VERSION
                "\npid: %d\n",
                process->pid);
        write_command(out, "cmd:  ", process);
    }
    fprintf(out, "%spart: %u\n", part->is_appended ? "\n" : "", process->parts);
    if (part->thread)
        fprintf(out, "thread: %zu\n", part->thread);
    if (!part->is_appended) {
        fputs("\n\n", out);
        write_caches(out, settings);
    }
    fprintf(out, "\ndesc: Timerange: Basic block %" PRIu64 " - %" PRIu64 "\n",
            process->dumped_blocks, process->blocks);
    write_line(out, "desc: Trigger: ", part->trigger);
    if (part->is_incomplete)
        fputs(INCOMPLETE_LINE, out);
    fprintf(out, "\npositions:%s%s\n", settings->dump_instr ? " instr" : "",
            settings->dump_line ? " line" : "");
    write_costs(out, "events:", settings, NULL);
    write_costs(out, "summary:", settings, &part->summary);
    fputc('\n', out);
}

void callgrind_part_write(FILE *out, const struct dumped_part *part)
{
    struct guest *guest = part->process->guest;
    struct part_writer writer = {out, guest->settings, .nodes = &guest->nodes};

    write_header(out, part);
    ARRAY_FOR_EACH(line, part->lines)
        write_cost_line(&writer, line);
    write_costs(out, "\ntotals:", guest->settings, &part->total);
    for (size_t kind = 0; kind < NAME_KINDS; kind++)
        map_finish(&writer.numbers[kind]);
}
