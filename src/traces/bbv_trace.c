// SimPoint's basic-block vectors: for each interval, how many instructions ran in each block.
#include <inttypes.h>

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

// Adds instructions to the current block, and ends each interval that they fill.
static void count_instructions(struct trace_writer *writer, uint64_t count)
{
    struct bbv_writer *state = writer->state;

    writer->common->instructions += count;
    while (count) {
        uint64_t left = writer->common->setting - state->instructions;
        uint64_t part = count < left ? count : left;

        basic_blocks_add(&state->blocks, state->blocks.current, part);
        state->instructions += part;
        count -= part;
        if (part == left)
            write_interval(&writer->file, state);
    }
}

static void write_events(struct trace_writer *writer, const struct xtrace_event *events,
                         size_t count)
{
    struct basic_blocks *blocks = &((struct bbv_writer *)writer->state)->blocks;

    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (event->kind != XTRACE_EVENT_INSTRUCTION)
            continue;
        if (!block_goes_on(blocks->end, event->insn->address))
            blocks->current = event->insn->number + 1;
        blocks->end = block_end_at(event->insn);
        count_instructions(writer, 1);
    }
}

static void count_route(struct trace_writer *writer, const struct route *route)
{
    struct basic_blocks *blocks = &((struct bbv_writer *)writer->state)->blocks;

    for (unsigned i = 0; i < route->run_count; i++) {
        if (i || !block_goes_on(blocks->end, route->first->address))
            blocks->current = route->runs[i].block;
        count_instructions(writer, route->runs[i].length);
    }
    blocks->end = route->end;
}

// Only the record in which an interval ends is counted block by block.
static void write_records(struct trace_writer *writer, const struct route_table *routes,
                          const uint64_t *record, const uint64_t *end)
{
    struct bbv_writer *state = writer->state;
    struct trace_common *common = writer->common;

    common->route_counts.table = routes;
    for (;; record++) {
        uint64_t left = common->setting - state->instructions;

        record = route_counts_take(&common->route_counts, &state->blocks, record, end, &left);
        common->instructions += common->setting - left - state->instructions;
        state->instructions = common->setting - left;
        if (record == end || !route_of(routes, *record))
            return;
        route_counts_post(&common->route_counts);
        count_route(writer, route_of(routes, *record));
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
    route_counts_drop(&writer->common->route_counts, &state->blocks);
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
