// SimPoint's basic-block vectors: for each interval, how many instructions ran in each block.
#include <inttypes.h>

#include "traces/put.h"
#include "traces/trace_format.h"
#include "util/array.h"
#include "util/map.h"
#include "util/message.h"

enum { SIMPOINT_LINE_LIMIT = 1 << 20 };

// A block runs from wherever control arrives to the next branch or system call.
struct basic_block {
    uint64_t count; // in this interval
};

struct bbv_writer {
    struct map by_first_instruction;
    ARRAY(struct basic_block *) blocks; // in order of first execution, which numbers them from 1
    struct pool pool;
    struct basic_block *current; // NULL after a branch
    uint64_t last_address;       // of the last instruction,
    uint64_t next_address;       // and of the one that follows it
    uint64_t instructions;       // in this interval
    uint64_t intervals;
    bool too_long; // some line is longer than SimPoint reads
};

static struct basic_block *block_at(struct bbv_writer *state, const struct xtrace_insn *insn)
{
    struct basic_block *block = map_get(&state->by_first_instruction, insn->number);

    if (!block) {
        block = pool_take(&state->pool, sizeof *block);
        map_put(&state->by_first_instruction, insn->number, block);
        ARRAY_PUSH(state->blocks, block);
    }
    return block;
}

static void write_interval(struct trace_file *file, struct bbv_writer *state)
{
    size_t length = 0;

    trace_file_print(file, "T");
    for (size_t i = 0; i < state->blocks.count; i++) {
        struct basic_block *block = state->blocks.items[i];

        if (!block->count)
            continue;

        char *start = trace_file_room(file), *at = length ? PUT_LITERAL(start, " ") : start;
        at = put_decimal(PUT_LITERAL(at, ":"), i + 1);
        at = put_decimal(PUT_LITERAL(at, ":"), block->count);
        trace_file_commit(file, at);
        length += at - start;
        block->count = 0;
    }
    trace_file_print(file, "\n");
    state->too_long |= length + sizeof "T\n" > SIMPOINT_LINE_LIMIT;
    state->instructions = 0;
    state->intervals++;
}

static void count_instruction(struct trace_writer *writer, const struct xtrace_insn *insn)
{
    struct bbv_writer *state = writer->state;

    // A signal or a filter breaks a block too. The rounds of a string instruction do not.
    if (!state->current ||
        (insn->address != state->next_address && insn->address != state->last_address))
        state->current = block_at(state, insn);
    state->current->count++;
    state->last_address = insn->address;
    state->next_address = insn->address + insn->op->length;
    if (insn->op->branch != XTRACE_NO_BRANCH)
        state->current = NULL;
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
    map_finish(&state->by_first_instruction);
    ARRAY_FINISH(state->blocks);
    pool_finish(&state->pool);
}

const struct trace_format bbv_format = {
    .name = "bbv",
    .default_file = "xtrace.bb",
    .key = {"interval", .preset = 100000000, .least = 1},
    .wants = WANTS_INSTRUCTIONS,
    .per_thread = true,
    .state_size = sizeof(struct bbv_writer),
    .events = write_events,
    .end = end,
};
