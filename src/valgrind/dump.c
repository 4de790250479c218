#include "valgrind/dump.h"

#include "output/file_name.h"
#include "output/output.h"
#include "util/message.h"
#include "valgrind/activations.h"
#include "valgrind/summary.h"
#include "valgrind/tool_files.h"

// `part` may be NULL, for an empty file.
static void write_file(struct guest *guest, const char *path, const struct dumped_part *part)
{
    FILE *out = fopen(path, part && part->is_appended ? "ae" : "we");

    if (out && part)
        (guest->settings->tool == CALLGRIND ? callgrind_part_write : cachegrind_file_write)(out,
                                                                                            part);
    if (!out || ferror(out) | fclose(out)) {
        message_error("cannot write %s: %m", path);
        guest->failed = true;
    }
}

void dump_prepare(struct guest_process *process)
{
    struct guest *guest = process->guest;

    if (process->out_path || guest->failed)
        return;
    process->out_path = file_name_expand(guest->settings->out_file,
                                         &(struct file_name_values){.pid = process->pid});
    if (!process->out_path) {
        guest->failed = true;
    } else if (guest->settings->tool == CALLGRIND) {
        write_file(guest, process->out_path, NULL);
    } else {
        struct output *output = output_open(process->out_path);

        guest->failed |= !output;
        output_destroy(output);
    }
}

// Such as callgrind.out.1234.2-01, for the first thread's second part.
static char *path_of_part(const struct dumped_part *part, bool is_last)
{
    const struct guest_process *process = part->process;
    char number[16] = "", thread[32] = "";

    if (process->guest->settings->combine_dumps)
        return xstrdup(process->out_path);
    if (!is_last)
        snprintf(number, sizeof number, ".%u", process->parts);
    if (part->thread)
        snprintf(thread, sizeof thread, "-%02zu", part->thread);
    return xasprintf("%s%s%s", process->out_path, number, thread);
}

static void settle_calls(const struct guest_process *process, const struct call_graph *graph,
                         bool is_counted)
{
    ARRAY_FOR_EACH(slot, process->slots) {
        if (slot->thread && slot->thread->graph == graph)
            activations_settle(slot->thread, is_counted);
    }
}

static void dump_graph(struct guest_process *process, struct call_graph *graph,
                       struct dumped_part part, bool is_last)
{
    struct guest *guest = process->guest;
    char *path = path_of_part(&part, is_last);

    settle_calls(process, graph, true);
    part.is_appended = process->has_combined;
    part.lines = cost_lines_list(&guest->nodes, graph, &part.total);
    part.summary = part.total;
    if (guest->settings->models.caches)
        costs_add(&part.summary, &graph->withheld);
    write_file(guest, path, &part);
    process->has_combined = guest->settings->combine_dumps;
    costs_add(&process->dumped, &part.total);
    call_graph_empty(graph, &guest->graph_serials);
    ARRAY_FINISH(part.lines);
    free(path);
}

static void dump_graphs(struct guest_process *process, const struct guest_thread *thread,
                        struct dumped_part part, bool is_last)
{
    dump_prepare(process);
    if (process->guest->failed)
        return;
    process->parts++;
    ARRAY_FOR_EACH(slot, process->slots) {
        part.thread =
            process->guest->settings->separate_threads ? slot - process->slots.items + 1 : 0;
        if (slot->graph && (!thread || thread->graph == slot->graph))
            dump_graph(process, slot->graph, part, is_last);
    }
    process->dumped_blocks = process->blocks;
}

void dump_part(struct guest_process *process, const struct guest_thread *thread,
               const char *trigger)
{
    dump_graphs(process, thread, (struct dumped_part){process, .trigger = trigger}, false);
}

void dump_zero(const struct guest_thread *thread)
{
    settle_calls(thread->process, thread->graph, false);
    call_graph_empty(thread->graph, &thread->process->guest->graph_serials);
}

void dump_last(struct guest_process *process, bool is_incomplete)
{
    dump_graphs(process, NULL,
                (struct dumped_part){process, .trigger = "Program termination",
                                     .is_incomplete = is_incomplete},
                true);
    if (is_incomplete)
        log_line(&process->log, '=', "Warning: part of this process's run was not counted");
    if (!process->guest->failed)
        summary_write(&process->log, &process->dumped);
}
