#include "analysis/sync_calls.h"

#include <linux/futex.h>
#include <string.h>
#include <sys/syscall.h>

// Field by field: copying whole what has just been written in parts would stall the CPU.
static inline void announce(struct batch *batch, enum xtrace_event_kind kind,
                            const struct open_call *call, uint64_t time, int32_t result)
{
    if (batch->sync_count == BATCH_SYNCS || batch->count == BATCH_EVENTS)
        batch_flush(batch);

    struct xtrace_sync *sync = &batch->syncs[batch->sync_count++];
    struct xtrace_event *event = &batch->events[batch->count++];
    *sync = (struct xtrace_sync){
        .name = call->routine->name,
        .routine = call->routine->routine,
        .result = result,
        .object = call->object,
        .third_argument = call->third_argument,
        .caller = call->caller,
        .time = time,
        .futex_waits = call->futex_waits,
        .waited = call->waited,
    };
    *event = (struct xtrace_event){call->entry, .sync = sync, .kind = kind};
}

static uint64_t time_at(const struct path_instr *instr, const uint64_t *record)
{
    return instr->probes & PROBE_TIME ? *probe_values(instr, PROBE_TIME, record) : 0;
}

static inline void close_call(struct sync_calls *calls, size_t index)
{
    calls->count--;
    if (index < calls->count)
        memmove(&calls->open[index], &calls->open[index + 1],
                (calls->count - index) * sizeof *calls->open);
}

// Whether a call that returns to `caller` is made by a routine of the module that `entry` is in.
static bool is_made_by_routine(struct role_finder *role_finder, const struct xtrace_insn *entry,
                               uint64_t caller)
{
    return role_finder_is_in_routine(role_finder, entry->module,
                                     caller - 1 - entry->address + entry->offset);
}

// Whether the newest open call has come to this routine by a tail call or a call of its own. An
// interposer, such as a sanitizer's, may hand the object on through any number of other functions.
static bool is_nested(const struct sync_calls *calls, struct role_finder *role_finder,
                      const struct piece *piece, uint64_t rsp, uint64_t object, uint64_t caller)
{
    const struct open_call *outer = &calls->open[calls->count - 1];
    const struct xtrace_insn *entry = piece->first->insn;
    bool elsewhere = entry->module != outer->entry->module;

    if (rsp >= outer->rsp)
        return rsp == outer->rsp && caller == outer->caller && entry != outer->entry;
    if (object == outer->object && entry != outer->entry &&
        (elsewhere || piece->routine == outer->routine))
        return true;
    return is_made_by_routine(role_finder, entry, caller) ||
           (elsewhere && is_made_by_routine(role_finder, outer->entry, caller));
}

// Makes room for a call at `rsp`, where no earlier one can still be open.
static void drop_abandoned(struct sync_calls *calls, uint64_t rsp)
{
    for (size_t i = calls->count; i--;) {
        if (calls->open[i].rsp == rsp)
            close_call(calls, i);
    }
    if (calls->count == MOST_OPEN_CALLS)
        close_call(calls, 0);
}

void sync_calls_enter(struct sync_calls *calls, struct role_finder *role_finder,
                      struct batch *batch, const struct piece *piece, const uint64_t *record)
{
    const uint64_t *values = probe_values(piece->first, PROBE_ENTRY, record);
    uint64_t rsp = rsp_before(piece->first, record), caller = values[2];

    if (calls->count) {
        if (is_nested(calls, role_finder, piece, rsp, values[0], caller))
            return;
        drop_abandoned(calls, rsp);
    }

    struct open_call *call = &calls->open[calls->count++];
    *call = (struct open_call){
        .entry = piece->first->insn,
        .rsp = rsp,
        .routine = piece->routine,
        .object = values[0],
        .third_argument = values[1],
        .caller = caller,
    };
    announce(batch, XTRACE_EVENT_SYNC_ENTER, call, time_at(piece->first, record), 0);
}

void sync_calls_return(struct sync_calls *calls, struct batch *batch, const struct piece *piece,
                       const uint64_t *record)
{
    const struct path_instr *instr = piece->last;
    uint64_t rsp = rsp_before(instr, record);

    for (size_t i = calls->count; i--;) {
        struct open_call *call = &calls->open[i];

        if (call->rsp != rsp)
            continue;
        if (record[instr->target] == call->caller)
            announce(batch, XTRACE_EVENT_SYNC_EXIT, call, time_at(instr, record),
                     (int32_t)*probe_values(instr, PROBE_RESULT, record));
        close_call(calls, i);
        return;
    }
}

static bool is_wait(uint64_t number, uint64_t operation)
{
    enum {
        LOCK_PI2 = 13 // newer than some kernel headers
    };
    int command = (int)operation & FUTEX_CMD_MASK;

    return number == SYS_futex &&
           (command == FUTEX_WAIT || command == FUTEX_WAIT_BITSET || command == FUTEX_LOCK_PI ||
            command == LOCK_PI2 || command == FUTEX_WAIT_REQUEUE_PI);
}

void sync_calls_note_wait(struct sync_calls *calls, const struct piece *piece,
                          const uint64_t *record)
{
    const uint64_t *values = probe_values(piece->last, PROBE_SYSCALL, record);
    struct open_call *call = &calls->open[calls->count - 1];

    if (is_wait(values[0], values[1])) {
        call->futex_waits++;
        call->waited += values[3] > values[2] ? values[3] - values[2] : 0; // the clock may be set
    }
}

void sync_calls_add_sum(struct role_finder *role_finder, struct batch *batch,
                        const struct call_sum *sum)
{
    struct open_call call = {.entry = sum->entry,
                             .routine = role_finder_routine(role_finder, sum->entry),
                             .object = sum->argument,
                             .caller = sum->caller};

    for (uint64_t left = sum->count, part; left; left -= part) {
        part = left < UINT32_MAX ? left : UINT32_MAX;
        announce(batch, XTRACE_EVENT_SYNC_ENTER, &call, 0, 0);
        batch->events[batch->count - 1].size = part - 1;
        announce(batch, XTRACE_EVENT_SYNC_EXIT, &call, 0, 0);
        batch->events[batch->count - 1].size = part - 1;
    }
}
