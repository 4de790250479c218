#include "engine/cache/translate/record_times.h"

#include "engine/cache/translate/record_paths.h"

static bool is_timed_entry(const struct path_instr *instr)
{
    return instr->probes & PROBE_TIME && instr->probes & PROBE_ENTRY;
}

static bool is_timed_return(const struct path_instr *instr)
{
    return instr->probes & PROBE_TIME && !is_timed_entry(instr) &&
           instr->insn->op->branch == XTRACE_RETURN;
}

// It may run twice for one call, if a signal comes between it and the instruction.
static void open_call(struct zone *out)
{
    x86_move(out, RAX, RSP, sizeof(uint64_t));
    x86_not(out, RAX);
    x86_load(out, RCX, SLOT(open_call));

    uint32_t is_only_one = x86_skip(out, X86_JRCXZ);
    x86_load_address(out, RCX, x86_at_sum(RSP, RCX, 1));
    uint32_t is_same_one = x86_skip(out, X86_JRCXZ);
    x86_set(out, RAX, ANY_OPEN_CALLS);
    x86_land(out, is_only_one);
    x86_land(out, is_same_one);
    x86_store(out, SLOT(open_call), RAX);
}

// Spares the tracer a search of the whole block for the times that it has to convert.
static void note_timed_record(struct zone *out)
{
    x86_load(out, RAX, SLOT(head));
    x86_store_low(out, SLOT(last_timed), RAX);
    x86_load_u32(out, RCX, SLOT(first_timed));

    uint32_t is_first = x86_skip(out, X86_JRCXZ);
    x86_move(out, RAX, RCX, sizeof(uint32_t));
    x86_land(out, is_first);
    x86_store_low(out, SLOT(first_timed), RAX);
}

void record_time_word(struct emitter *emitter, const struct fragment *fragment, unsigned word)
{
    unsigned index = fragment->path->sources[word].instr;
    const struct path_instr *instr = &fragment->path->instrs[index];
    struct zone *out = emitter->out;
    uint32_t needs_none = 0;

    emit_spill(emitter, BIT(RAX) | BIT(RCX) | BIT(RDX));
    if (is_timed_entry(instr))
        open_call(out);
    if (is_timed_return(instr)) {
        x86_load(out, RCX, SLOT(open_call));
        x86_store(out, VALUE_SLOT(word), RCX);
        needs_none = x86_skip(out, X86_JRCXZ);
    }
    note_timed_record(out);
    record_time(emitter, fragment, index, VALUE_SLOT(word));
    if (needs_none)
        x86_land(out, needs_none);
}

void record_end_of_call(struct emitter *emitter, const struct path_instr *instr)
{
    struct zone *out = emitter->out;

    if (!is_timed_return(instr))
        return;
    emit_spill(emitter, BIT(RCX));
    x86_load(out, RCX, SLOT(open_call));
    x86_load_address(out, RCX, x86_at_sum(RSP, RCX, 1 - (int32_t)sizeof(uint64_t)));

    uint32_t ends_it = x86_skip(out, X86_JRCXZ);
    uint32_t goes_on = x86_skip(out, X86_JMP_SHORT);
    x86_land(out, ends_it);
    x86_store(out, SLOT(open_call), RCX);
    x86_land(out, goes_on);
}
