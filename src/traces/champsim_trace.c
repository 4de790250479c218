// ChampSim's traces: a binary record for each instruction.
#include <string.h>

#include "decode/op.h"
#include "traces/champsim_registers.h"
#include "traces/trace_format.h"
#include "util/array.h"

// ChampSim's input_instr. An address of 0 is an empty slot.
struct record {
    uint64_t ip;
    uint8_t is_branch, branch_taken;
    struct champsim_registers registers;
    uint64_t stores[2], loads[4];
};

_Static_assert(sizeof(struct record) == 64, "the layout is ChampSim's");

// A record waits here for its accesses, until the next instruction.
struct champsim_writer {
    const struct xtrace_insn *insn; // NULL before the first
    struct record record;
};

static void write_record(struct trace_writer *writer)
{
    const struct champsim_writer *state = writer->state;
    struct trace_file *file = &writer->file;

    if (state->insn)
        trace_file_commit(file,
                          mempcpy(trace_file_room(file), &state->record, sizeof state->record));
}

static void start_record(struct trace_writer *writer, const struct xtrace_event *event)
{
    const struct xtrace_insn *insn = event->insn;
    struct champsim_writer *state = writer->state;
    struct memo_entry known = memo_get(&writer->common->memo, insn);

    if (!known.bytes) {
        struct champsim_registers registers = champsim_registers_of(insn->op);

        known = memo_set(&writer->common->memo, insn, &registers, sizeof registers);
    }
    state->insn = insn;
    state->record = (struct record){
        .ip = insn->address,
        .is_branch = op_transfers_control(insn->op),
        .branch_taken = op_transfers_control(insn->op) && event->taken,
        .registers = *(const struct champsim_registers *)known.bytes,
    };
}

// What does not fit, of a string instruction or a gather, is lost.
// The lanes of a masked access that lie in one cache line take one slot, as a whole vector does.
static void add_address(uint64_t *slots, size_t count, const struct xtrace_event *access)
{
    uint64_t unit = op_is_masked(access->insn->op) ? 64 : 1;

    for (size_t i = 0; i < count; i++) {
        if (!slots[i])
            slots[i] = access->address;
        if (((slots[i] ^ access->address) & -unit) == 0)
            return;
    }
}

static void write_events(struct trace_writer *writer, const struct xtrace_event *events,
                         size_t count)
{
    struct champsim_writer *state = writer->state;
    struct record *record = &state->record;

    for (const struct xtrace_event *event = events; event < events + count; event++) {
        if (event->kind == XTRACE_EVENT_INSTRUCTION) {
            write_record(writer);
            start_record(writer, event);
        } else if (event->kind == XTRACE_EVENT_READ && event->insn == state->insn) {
            add_address(record->loads, COUNT_OF(record->loads), event);
        } else if (event->kind == XTRACE_EVENT_WRITE && event->insn == state->insn) {
            add_address(record->stores, COUNT_OF(record->stores), event);
        }
    }
}

const struct trace_format champsim_format = {
    .name = "champsim",
    .default_file = "champsim.trace.xz",
    .refused_endings = {".zst", ".bz2"},
    .wants = WANTS_INSTRUCTIONS | WANTS_READS_AND_WRITES,
    .per_thread = true,
    .state_size = sizeof(struct champsim_writer),
    .events = write_events,
    .end = write_record,
};
