// The read that each `leave` instruction makes.
#include "traces/put.h"
#include "traces/trace_format.h"
#include "util/map.h"

enum {
    LEAVE_OPCODE = 0xc9,
    ADDRESS_WIDTH = 16,
    THREAD_WIDTH = 2,
};

struct leave_writer {
    struct map seen; // by the instruction's number
};

static bool is_leave(const struct xtrace_op *op)
{
    return op->bytes[op->length - 1] == LEAVE_OPCODE && strcmp(op->mnemonic, "leave") == 0;
}

static void write_read(struct trace_writer *writer, const struct xtrace_event *event)
{
    struct leave_writer *state = writer->state;
    char *at = trace_file_room(&writer->file);

    if (map_add_key(&state->seen, event->insn->number)) {
        at = put_aligned_hex(PUT_LITERAL(at, "INSTRUMENT: "), event->insn->address, ADDRESS_WIDTH);
        at = PUT_LITERAL(at, " leave\n");
    }
    at = put_aligned_hex(at, event->insn->address, ADDRESS_WIDTH);
    at = put_aligned_hex(PUT_LITERAL(at, " TID: "), writer->thread->number, THREAD_WIDTH);
    at = put_aligned_hex(PUT_LITERAL(at, " LEAVE memea: "), event->address, ADDRESS_WIDTH);
    at = put_hex(PUT_LITERAL(at, " length "), event->size);
    trace_file_commit(&writer->file, PUT_LITERAL(at, "\n"));
}

static void write_events(struct trace_writer *writer, const struct xtrace_event *events,
                         size_t count)
{
    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (event->kind == XTRACE_EVENT_READ && is_leave(event->insn->op))
            write_read(writer, event);
    }
}

static void begin(struct trace_writer *writer)
{
    trace_file_print(&writer->file, "tool activated\n");
}

static void end(struct trace_writer *writer)
{
    struct leave_writer *state = writer->state;

    map_finish(&state->seen);
}

const struct trace_format leave_format = {
    .name = "leave",
    .default_file = "leave.out",
    .wants = XTRACE_WANTS(XTRACE_EVENT_READ),
    .state_size = sizeof(struct leave_writer),
    .begin = begin,
    .events = write_events,
    .end = end,
};
