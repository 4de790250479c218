// The debug log of Pin's regcount: the registers of each instruction when it is first met, and a
// running number for each read and write of one.
#include <inttypes.h>

#include "decode/decode.h"
#include "traces/put.h"
#include "traces/trace_format.h"
#include "util/map.h"

struct numbers {
    uint64_t reads, writes;
};

struct regcount_writer {
    struct map seen; // by the instruction's number
    struct numbers listed, executed;
};

static void list_registers(struct trace_file *file, const char *text, const char *direction,
                           const xtrace_reg *registers, unsigned count, uint64_t *number)
{
    for (unsigned i = 0; i < count; i++)
        trace_file_print(file, "%s -- (%s):%" PRIu64 " -- %s : %u\n", text, direction, (*number)++,
                         xtrace_register(registers[i])->name, i);
}

static void introduce(struct trace_file *file, const struct xtrace_insn *insn,
                      struct numbers *listed)
{
    const struct xtrace_op *op = insn->op;
    char text[DECODE_TEXT_SIZE];

    decode_text(op, insn->address, text);
    list_registers(file, text, "READ", op->reads, op->read_count, &listed->reads);
    list_registers(file, text, "WRITE", op->writes, op->write_count, &listed->writes);
    trace_file_print(file, "\n");
}

static void write_uses(struct trace_file *file, uint64_t address, char direction, unsigned count,
                       uint64_t *number)
{
    for (unsigned i = 0; i < count; i++) {
        char *at = put_padded_hex(PUT_LITERAL(trace_file_room(file), "0x"), address, 16);

        at = PUT_LITERAL(at, ": ");
        *at++ = direction;
        at = ++*number < 10 ? PUT_LITERAL(at, ":  ") : PUT_LITERAL(at, ": ");
        trace_file_commit(file, PUT_LITERAL(put_decimal(at, *number), "\n"));
    }
}

static void write_instruction(struct trace_writer *writer, const struct xtrace_insn *insn)
{
    struct regcount_writer *state = writer->state;

    if (map_add_key(&state->seen, insn->number))
        introduce(&writer->file, insn, &state->listed);
    write_uses(&writer->file, insn->address, 'R', insn->op->read_count, &state->executed.reads);
    write_uses(&writer->file, insn->address, 'W', insn->op->write_count, &state->executed.writes);
}

static void write_events(struct trace_writer *writer, const struct xtrace_event *events,
                         size_t count)
{
    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (event->kind == XTRACE_EVENT_INSTRUCTION)
            write_instruction(writer, event->insn);
    }
}

static void end(struct trace_writer *writer)
{
    struct regcount_writer *state = writer->state;

    map_finish(&state->seen);
}

const struct trace_format regcount_format = {
    .name = "regcount",
    .default_file = "regcount.out",
    .wants = WANTS_INSTRUCTIONS,
    .per_thread = true,
    .state_size = sizeof(struct regcount_writer),
    .events = write_events,
    .end = end,
};
