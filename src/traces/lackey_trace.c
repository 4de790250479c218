// The output of Valgrind's `lackey --trace-mem=yes`: a line for each instruction and each access.
#include "traces/put.h"
#include "traces/trace_format.h"

enum {
    TAG_LENGTH = 3,
    ADDRESS_WIDTH = 8,
};

static inline void write_line(struct trace_file *file, const char *tag, uint64_t address,
                              uint32_t size)
{
    char *at = mempcpy(trace_file_room(file), tag, TAG_LENGTH);

    at = put_padded_hex(at, address, ADDRESS_WIDTH);
    at = put_decimal(PUT_LITERAL(at, ","), size);
    trace_file_commit(file, PUT_LITERAL(at, "\n"));
}

static void write_events(struct trace_writer *writer, const struct xtrace_event *events,
                         size_t count)
{
    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (event->kind == XTRACE_EVENT_INSTRUCTION)
            write_line(&writer->file, "I  ", event->insn->address, event->insn->op->length);
        if (!is_read_or_write(event))
            continue;

        // The write of an operand that is modified stands for its read too.
        const struct xtrace_memory_operand *operand = &event->insn->op->memory[event->operand];
        if (event->kind == XTRACE_EVENT_WRITE)
            write_line(&writer->file, operand->read ? " M " : " S ", event->address, event->size);
        else if (!operand->written)
            write_line(&writer->file, " L ", event->address, event->size);
    }
}

const struct trace_format lackey_format = {
    .name = "lackey",
    .default_file = "lackey.out",
    .wants = WANTS_INSTRUCTIONS | WANTS_READS_AND_WRITES,
    .per_thread = true,
    .events = write_events,
};
