// The output of Pin's pinatrace: a line for each read and write.
#include "traces/put.h"
#include "traces/trace_format.h"

static void write_events(struct trace_writer *writer, const struct xtrace_event *events,
                         size_t count)
{
    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (!is_read_or_write(event))
            continue;

        char *at = PUT_LITERAL(trace_file_room(&writer->file), "0x");
        at = put_hex(at, event->insn->address);
        at = PUT_LITERAL(at, ": ");
        *at++ = event->kind == XTRACE_EVENT_READ ? 'R' : 'W';
        at = put_hex(PUT_LITERAL(at, " 0x"), event->address);
        trace_file_commit(&writer->file, PUT_LITERAL(at, "\n"));
    }
}

static void end(struct trace_writer *writer)
{
    trace_file_print(&writer->file, "#eof\n");
}

const struct trace_format pinatrace_format = {
    .name = "pinatrace",
    .default_file = "pinatrace.out",
    .wants = WANTS_READS_AND_WRITES,
    .per_thread = true,
    .events = write_events,
    .end = end,
};
