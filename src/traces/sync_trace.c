// Thread starts, and the entries and exits of pthread routines, as Tejas's front end logs them.
#include <inttypes.h>

#include "decode/op.h"
#include "traces/put.h"
#include "traces/tejas_codes.h"
#include "traces/trace_format.h"

// What Tejas's front end adds up is the code of each packet, and of a timer packet before it.
// A branch's is the timer's alone.
struct sync_writer {
    uint64_t checksum;
};

// "LOCK", "TRYLOCK", "TIMEDWAIT", "CLOCKRDLOCK".
static char *put_routine(char *at, const struct xtrace_sync *sync)
{
    static const char *const names[] = {
        [XTRACE_SYNC_BROADCAST] = "BCAST",
        [XTRACE_SYNC_SIGNAL] = "SIGNAL",
        [XTRACE_SYNC_LOCK] = "LOCK",
        [XTRACE_SYNC_UNLOCK] = "UNLOCK",
        [XTRACE_SYNC_JOIN] = "JOIN",
        [XTRACE_SYNC_WAIT] = "WAIT",
        [XTRACE_SYNC_BARRIER] = "BARRIER",
        [XTRACE_SYNC_BARRIER_INIT] = "BARRIER",
        [XTRACE_SYNC_READ_LOCK] = "RDLOCK",
        [XTRACE_SYNC_WRITE_LOCK] = "WRLOCK",
        [XTRACE_SYNC_RWLOCK_UNLOCK] = "RWUNLOCK",
    };

    if (strstr(sync->name, "_try"))
        at = PUT_LITERAL(at, "TRY");
    else if (strstr(sync->name, "_timed"))
        at = PUT_LITERAL(at, "TIMED");
    else if (strstr(sync->name, "_clock"))
        at = PUT_LITERAL(at, "CLOCK");
    return stpcpy(at, names[sync->routine]);
}

static void write_call(struct trace_writer *writer, const struct xtrace_event *event)
{
    const struct xtrace_sync *sync = event->sync;
    struct sync_writer *state = writer->state;
    enum tejas_code code = tejas_sync_code(event);
    const char *moment = event->kind == XTRACE_EVENT_SYNC_ENTER ? " ENTER" : " EXIT";

    if (sync->routine == XTRACE_SYNC_BARRIER_INIT) {
        if (event->kind == XTRACE_EVENT_SYNC_EXIT)
            return;
        moment = " INIT";
    }
    if (code != TEJAS_NO_CODE)
        state->checksum += TEJAS_TIMER + code;

    char *at = put_decimal(trace_file_room(&writer->file), writer->thread->number);
    at = stpcpy(put_routine(PUT_LITERAL(at, " "), sync), moment);
    at = put_hex(PUT_LITERAL(at, " with first arg 0x"), sync->object);
    at = put_decimal(PUT_LITERAL(at, " --"), sync->time);
    trace_file_commit(&writer->file, PUT_LITERAL(at, "\n"));
}

static void write_events(struct trace_writer *writer, const struct xtrace_event *events,
                         size_t count)
{
    struct sync_writer *state = writer->state;

    for (const struct xtrace_event *event = events; event < events + count; event++) {
        switch (event->kind) {
        case XTRACE_EVENT_INSTRUCTION:
            state->checksum += op_transfers_control(event->insn->op) ? TEJAS_TIMER : 0;
            break;
        case XTRACE_EVENT_READ:
            state->checksum += TEJAS_TIMER + TEJAS_MEMREAD;
            break;
        case XTRACE_EVENT_WRITE:
            state->checksum += TEJAS_TIMER + TEJAS_MEMWRITE;
            break;
        case XTRACE_EVENT_THREAD_START:
            trace_file_print(&writer->file, "threads till now %u\n", writer->thread->number + 1);
            break;
        case XTRACE_EVENT_SYNC_ENTER:
        case XTRACE_EVENT_SYNC_EXIT:
            write_call(writer, event);
            break;
        default:
            break;
        }
    }
}

static void end(struct trace_writer *writer)
{
    const struct sync_writer *state = writer->state;

    trace_file_print(&writer->file, "checkSum is %" PRIu64 "\n", state->checksum);
}

const struct trace_format sync_format = {
    .name = "sync",
    .wants = WANTS_INSTRUCTIONS | WANTS_READS_AND_WRITES | WANTS_SYNCS | XTRACE_WANTS_TIMES,
    .state_size = sizeof(struct sync_writer),
    .events = write_events,
    .end = end,
};
