// The trace files of the Tejas simulator: a line `ip code target` for each packet.
#include <inttypes.h>
#include <stdio.h>

#include "decode/decode.h"
#include "decode/op.h"
#include "decode/patterns.h"
#include "traces/put.h"
#include "traces/tejas_codes.h"
#include "traces/trace_format.h"
#include "util/array.h"

enum {
    LONGEST_TEXT = 63, // Tejas keeps 64 bytes, and looks for a 0 among them
};

struct tejas_writer {
    uint64_t packets; // since the last timer packet
    uint64_t time;    // the latest that the thread is known to have reached
};

enum tejas_code tejas_sync_code(const struct xtrace_event *event)
{
    static const struct {
        const char *name;
        enum tejas_code code;
    } routines[] = {
        [XTRACE_SYNC_BROADCAST] = {"pthread_cond_broadcast", TEJAS_BCAST},
        [XTRACE_SYNC_SIGNAL] = {"pthread_cond_signal", TEJAS_SIGNAL},
        [XTRACE_SYNC_LOCK] = {"pthread_mutex_lock", TEJAS_LOCK},
        [XTRACE_SYNC_UNLOCK] = {"pthread_mutex_unlock", TEJAS_UNLOCK},
        [XTRACE_SYNC_JOIN] = {"pthread_join", TEJAS_JOIN},
        [XTRACE_SYNC_WAIT] = {"pthread_cond_wait", TEJAS_CONDWAIT},
        [XTRACE_SYNC_BARRIER] = {"pthread_barrier_wait", TEJAS_BARRIERWAIT},
    };
    const struct xtrace_sync *sync = event->sync;

    if (sync->routine >= COUNT_OF(routines) ||
        strcmp(sync->name, routines[sync->routine].name) != 0)
        return TEJAS_NO_CODE;
    return routines[sync->routine].code + (event->kind == XTRACE_EVENT_SYNC_EXIT);
}

// The disassembly as Tejas can split it: one prefix at most, and one that it knows, which must
// have a space after its mnemonic; and no operand cut short.
static void make_text(const struct xtrace_insn *insn, char text[DECODE_TEXT_SIZE])
{
    char whole[DECODE_TEXT_SIZE], *rest = whole;
    const char *prefix = NULL, *word;

    decode_text(insn->op, insn->address, whole);
    while ((word = strsep(&rest, " ")) && rest) {
        if (patterns_match("lock rep repe repne", word))
            prefix = word;
        else if (!patterns_match("bnd notrack xacquire xrelease", word))
            break;
    }
    snprintf(text, DECODE_TEXT_SIZE, "%s%s%s%s%s", prefix ? prefix : "", prefix ? " " : "", word,
             prefix || rest ? " " : "", rest ? rest : "");
    if (strlen(text) > LONGEST_TEXT) {
        char *comma = memrchr(text, ',', LONGEST_TEXT + 1);

        *(comma ? comma : text + LONGEST_TEXT) = '\0';
    }
}

static struct memo_entry assembly_line(struct memo *memo, const struct xtrace_insn *insn)
{
    struct memo_entry known = memo_get(memo, insn);
    char text[DECODE_TEXT_SIZE], line[2 * DECODE_TEXT_SIZE];

    if (known.bytes)
        return known;
    make_text(insn, text);
    return memo_set(
        memo, insn, line,
        snprintf(line, sizeof line, "%" PRIu64 " %d %s\n", insn->address, TEJAS_ASSEMBLY, text));
}

static void write_line(struct trace_file *file, uint64_t ip, enum tejas_code code, uint64_t target)
{
    char *at = put_decimal(trace_file_room(file), ip);

    at = put_decimal(PUT_LITERAL(at, " "), code);
    at = put_decimal(PUT_LITERAL(at, " "), target);
    trace_file_commit(file, PUT_LITERAL(at, "\n"));
}

// Comes before each packet.
static void tick(struct trace_writer *writer, bool timer_is_due)
{
    struct tejas_writer *state = writer->state;
    uint64_t period = writer->common->setting;

    if (period && (timer_is_due || state->packets == period)) {
        write_line(&writer->file, state->time, TEJAS_TIMER, 0);
        state->packets = 0;
    }
    state->packets++;
}

static void write_packet(struct trace_writer *writer, const struct xtrace_event *event,
                         enum tejas_code code)
{
    tick(writer, false);
    write_line(&writer->file, event->insn->address, code, event->address);
}

static void write_instruction(struct trace_writer *writer, const struct xtrace_event *event)
{
    struct memo_entry line = assembly_line(&writer->common->memo, event->insn);

    tick(writer, false);
    trace_file_write(&writer->file, line.bytes, line.size);
    writer->common->instructions++;
    if (op_transfers_control(event->insn->op))
        write_packet(writer, event, event->taken ? TEJAS_TAKEN : TEJAS_NOTTAKEN);
}

static void write_sync(struct trace_writer *writer, const struct xtrace_event *event)
{
    const struct xtrace_sync *sync = event->sync;
    struct tejas_writer *state = writer->state;
    enum tejas_code code = tejas_sync_code(event);
    bool enters = event->kind == XTRACE_EVENT_SYNC_ENTER;

    state->time = sync->time;
    if (code != TEJAS_NO_CODE) {
        tick(writer, enters);
        write_line(&writer->file, sync->time, code, sync->object);
    } else if (enters && sync->routine == XTRACE_SYNC_BARRIER_INIT) {
        tick(writer, false);
        write_line(&writer->file, (uint32_t)sync->third_argument, TEJAS_BARRIERINIT, sync->object);
    }
}

static void write_events(struct trace_writer *writer, const struct xtrace_event *events,
                         size_t count)
{
    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (event->kind == XTRACE_EVENT_INSTRUCTION)
            write_instruction(writer, event);
        else if (is_read_or_write(event))
            write_packet(writer, event,
                         event->kind == XTRACE_EVENT_READ ? TEJAS_MEMREAD : TEJAS_MEMWRITE);
        else if (event->kind == XTRACE_EVENT_SYNC_ENTER || event->kind == XTRACE_EVENT_SYNC_EXIT)
            write_sync(writer, event);
    }
}

// Tejas counts a thread's start in place of its last instruction, which it never simulates.
static void begin(struct trace_writer *writer)
{
    struct tejas_writer *state = writer->state;

    state->time = writer->common->start_time;
    trace_file_print(&writer->file, "-1 36 0\n");
}

static void end(struct trace_writer *writer)
{
    if (writer->first)
        trace_file_print(&writer->file, "0 -2 %" PRIu64 "\n", writer->common->instructions);
}

const struct trace_format tejas_format = {
    .name = "tejas",
    .default_file = "tejas_%t.gz",
    .key = {"timer", .preset = 50},
    .wants = WANTS_INSTRUCTIONS | WANTS_READS_AND_WRITES | WANTS_SYNCS | XTRACE_WANTS_TIMES,
    .per_thread = true,
    .state_size = sizeof(struct tejas_writer),
    .begin = begin,
    .events = write_events,
    .end = end,
};
