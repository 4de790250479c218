// A trace for people: a line for each instruction, with its accesses and its branch's outcome.
#include <inttypes.h>
#include <stdlib.h>

#include "decode/decode.h"
#include "decode/op.h"
#include "symbols/symbols.h"
#include "traces/put.h"
#include "traces/trace_format.h"
#include "util/alloc.h"
#include "util/escape.h"

enum {
    ADDRESS_WIDTH = 12,
    PLACE_WIDTH = 36,
    NOTES_COLUMN = 2 + ADDRESS_WIDTH + 2 + PLACE_WIDTH + 2 + 40, // counted from the thread's number
};

// The last line is left open while more may be added to it.
struct text_writer {
    const struct xtrace_thread *thread; // whose it is; NULL if none is open
    const struct xtrace_insn *insn;
    unsigned accesses_due;
    size_t padding; // due before the first note
};

// "  ADDRESS  main+0x1c (app)  mov eax, 0x1"
static struct memo_entry describe(struct memo *memo, const struct xtrace_insn *insn)
{
    struct memo_entry entry = memo_get(memo, insn);
    char text[DECODE_TEXT_SIZE];

    if (entry.bytes)
        return entry;

    char *raw_place = symbols_describe(insn), *place = escape_controls(raw_place);
    char *line = xasprintf("  %*" PRIx64 "  %-*s  %s", ADDRESS_WIDTH, insn->address, PLACE_WIDTH,
                           place, decode_text(insn->op, insn->address, text));
    entry = memo_set(memo, insn, line, strlen(line));
    free(line);
    free(place);
    free(raw_place);
    return entry;
}

// How many accesses the instruction makes: in one round of a string instruction, or in one lane.
static unsigned accesses_of(const struct xtrace_op *op)
{
    unsigned count = 0;

    for (unsigned i = 0; i < op->memory_count; i++)
        count += op->memory[i].read + op->memory[i].written + op->memory[i].prefetch;
    return count;
}

static void close_line(struct trace_writer *writer)
{
    struct text_writer *state = writer->state;

    if (state->thread)
        trace_file_commit(&writer->file, PUT_LITERAL(trace_file_room(&writer->file), "\n"));
    state->thread = NULL;
}

// A line for further accesses has the thread's number and nothing else before its notes.
static void open_line(struct trace_writer *writer, const struct xtrace_insn *insn,
                      struct memo_entry head)
{
    struct text_writer *state = writer->state;

    close_line(writer);
    trace_file_commit(&writer->file,
                      put_decimal(trace_file_room(&writer->file), writer->thread->number));
    trace_file_write(&writer->file, head.bytes, head.size);
    *state = (struct text_writer){writer->thread, insn, accesses_of(insn->op),
                                  head.size < NOTES_COLUMN ? NOTES_COLUMN - head.size : 0};
}

// Puts the words, and returns their end for the caller to commit.
static char *begin_note(struct trace_writer *writer, const char *words)
{
    struct text_writer *state = writer->state;
    char *at = trace_file_room(&writer->file);

    memset(at, ' ', state->padding + 2);
    at += state->padding + 2;
    state->padding = 0;
    return stpcpy(at, words);
}

static char *put_note(struct trace_writer *writer, const char *words, uint64_t address)
{
    return put_hex(PUT_LITERAL(begin_note(writer, words), " 0x"), address);
}

static void write_instruction(struct trace_writer *writer, const struct xtrace_event *event)
{
    const struct xtrace_op *op = event->insn->op;

    open_line(writer, event->insn, describe(&writer->common->memo, event->insn));
    if (op_transfers_control(op)) {
        const char *outcome = event->taken ? "taken to" : "not taken to";

        trace_file_commit(&writer->file,
                          put_note(writer, op->conditional ? outcome : "to", event->address));
    }
}

static void write_access(struct trace_writer *writer, const struct xtrace_event *event)
{
    static const char *const verbs[] = {
        [XTRACE_EVENT_READ] = "read",
        [XTRACE_EVENT_WRITE] = "write",
        [XTRACE_EVENT_PREFETCH] = "prefetch",
    };
    struct text_writer *state = writer->state;

    if (state->thread != writer->thread || state->insn != event->insn || !state->accesses_due)
        open_line(writer, event->insn, (struct memo_entry){0});

    char *at = put_note(writer, verbs[event->kind], event->address);
    trace_file_commit(&writer->file, put_decimal(PUT_LITERAL(at, ":"), event->size));
    state->accesses_due--;
}

// As one little-endian number.
static void write_value(struct trace_writer *writer, const struct xtrace_event *event)
{
    bool has_begun = false;

    trace_file_commit(&writer->file, PUT_LITERAL(trace_file_room(&writer->file), "=0x"));
    for (size_t end = event->size; end;) {
        size_t start = (end - 1) & -sizeof(uint64_t);
        uint64_t word = 0;

        memcpy(&word, event->bytes + start, end - start);
        if (word || has_begun || !start)
            trace_file_commit(&writer->file, put_padded_hex(trace_file_room(&writer->file), word,
                                                            has_begun ? 16 : 1));
        has_begun |= word != 0;
        end = start;
    }
}

static void write_register(struct trace_writer *writer, const struct xtrace_event *event)
{
    const struct text_writer *state = writer->state;

    if (state->thread != writer->thread || state->insn != event->insn)
        open_line(writer, event->insn, (struct memo_entry){0});
    trace_file_commit(&writer->file, begin_note(writer, xtrace_register(event->operand)->name));
    write_value(writer, event);
}

static void write_events(struct trace_writer *writer, const struct xtrace_event *events,
                         size_t count)
{
    const struct text_writer *state = writer->state;

    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (event->kind == XTRACE_EVENT_INSTRUCTION)
            write_instruction(writer, event);
        else if (is_read_or_write(event) || event->kind == XTRACE_EVENT_PREFETCH)
            write_access(writer, event);
        else if (event->kind == XTRACE_EVENT_DATA)
            write_value(writer, event);
        else if (event->kind == XTRACE_EVENT_REGISTER)
            write_register(writer, event);
        // With values, more may follow the last access.
        if (!state->accesses_due && !writer->common->setting)
            close_line(writer);
    }
}

const struct trace_format text_format = {
    .name = "text",
    .key = {"values", .asks_for_values = true},
    .wants = WANTS_INSTRUCTIONS | WANTS_ACCESSES,
    .state_size = sizeof(struct text_writer),
    .events = write_events,
    .end = close_line,
};
