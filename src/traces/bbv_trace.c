// SimPoint's basic-block vectors: for each interval, how many instructions ran in each block.
#include <inttypes.h>

#include "path/bare_record.h"
#include "traces/put.h"
#include "traces/trace_format.h"
#include "util/message.h"

enum { SIMPOINT_LINE_LIMIT = 1 << 20 };

struct bbv_writer {
    struct basic_blocks blocks; // with the counts of this interval
    uint64_t instructions;      // in this interval
    uint64_t intervals;
    bool too_long; // some line is longer than SimPoint reads
};

static void write_interval(struct trace_file *file, struct bbv_writer *state)
{
    size_t length = 0;

    trace_file_print(file, "T");
    for (size_t i = 0; i < state->blocks.counts.count; i++) {
        uint64_t *count = &state->blocks.counts.items[i];

        if (!*count)
            continue;

        char *start = trace_file_room(file), *at = length ? PUT_LITERAL(start, " ") : start;
        at = put_decimal(PUT_LITERAL(at, ":"), i + 1);
        at = put_decimal(PUT_LITERAL(at, ":"), *count);
        trace_file_commit(file, at);
        length += at - start;
        *count = 0;
    }
    trace_file_print(file, "\n");
    state->too_long |= length + sizeof "T\n" > SIMPOINT_LINE_LIMIT;
    state->instructions = 0;
    state->intervals++;
}

static void count_instruction(struct trace_writer *writer, const struct xtrace_insn *insn)
{
    struct bbv_writer *state = writer->state;

    basic_blocks_count(&state->blocks, insn);
    writer->common->instructions++;
    if (++state->instructions == writer->common->setting)
        write_interval(&writer->file, state);
}

static void write_events(struct trace_writer *writer, const struct xtrace_event *events,
                         size_t count)
{
    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (event->kind == XTRACE_EVENT_INSTRUCTION)
            count_instruction(writer, event->insn);
    }
}

// Only the record in which an interval ends is counted one instruction at a time.
static void write_records(struct trace_writer *writer, const struct path_table *paths,
                          const uint64_t *record, const uint64_t *end)
{
    struct bbv_writer *state = writer->state;
    struct trace_common *common = writer->common;

    common->path_runs.paths = paths;
    for (;;) {
        uint64_t left = common->setting - state->instructions;

        record = path_runs_count(&common->path_runs, &state->blocks, record, end, &left);
        common->instructions += common->setting - left - state->instructions;
        state->instructions = common->setting - left;

        const struct path *path = path_of_either(paths, record, end);
        if (!path)
            return;
        path_runs_post(&common->path_runs);
        for (int i = 0; i < path->instr_count - path->unfinished; i++)
            count_instruction(writer, path->instrs[i].insn);
        record = record_after(path, record);
    }
}

// Like Valgrind, leaves out a last interval that is short: SimPoint would weigh it as a whole one.
static void end(struct trace_writer *writer)
{
    struct bbv_writer *state = writer->state;
    uint64_t interval = writer->common->setting;

    trace_file_print(&writer->file,
                     "# Total intervals: %" PRIu64 " (Interval Size %" PRIu64 ")\n"
                     "# Total instructions: %" PRIu64 "\n",
                     state->intervals, interval, state->intervals * interval + state->instructions);
    if (writer->first && !state->intervals)
        message_warning("%s has no vector: its %" PRIu64 " instructions do not fill an interval; "
                        "try a shorter one, as in --trace=bbv,interval=10k",
                        writer->file.output_stream.name, state->instructions);
    if (state->too_long)
        message_warning("%s has a line longer than the 1 MiB that SimPoint reads; try a shorter "
                        "interval",
                        writer->file.output_stream.name);
    path_runs_post(&writer->common->path_runs);
    basic_blocks_finish(&state->blocks);
}

const struct trace_format bbv_format = {
    .name = "bbv",
    .default_file = "xtrace.bb",
    .key = {"interval", .preset = 100000000, .least = 1},
    .wants = WANTS_INSTRUCTIONS,
    .per_thread = true,
    .state_size = sizeof(struct bbv_writer),
    .events = write_events,
    .records = write_records,
    .end = end,
};
