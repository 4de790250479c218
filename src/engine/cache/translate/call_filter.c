#include "engine/cache/translate/call_filter.h"

#include "engine/cache/translate/instrumentation.h"
#include "engine/cache/translate/record_paths.h"

#define CALL_SLOT(field) (CALL_MEMORY_SLOT + (uint32_t)offsetof(struct call_memory, field))
// A field of the source whose slot a register holds.
#define SOURCE(reg, field) x86_at_slot(reg, offsetof(struct call_source, field))

enum { WORD = sizeof(uint64_t), FRAME_BYTES = 1024, PROBE_BYTES = 128, MOST_JUMPS = 8 };

// The probes along an exit's path.
struct probed_calls {
    const struct path_instr *entry, *ret; // the last of each, or NULL
    unsigned count;                       // of all probes
    // The path along `entry` alone, if that can be hidden.
    const struct path *entry_path;
};

// Jumps to a place that is not written yet.
struct forward_jumps {
    unsigned count;
    uint32_t sites[MOST_JUMPS];
};

static void jump_if(struct zone *out, int condition, struct forward_jumps *jumps)
{
    jumps->sites[jumps->count++] = x86_jump(out, condition, out->at);
}

static void land(struct zone *out, const struct forward_jumps *jumps)
{
    for (unsigned i = 0; i < jumps->count; i++)
        x86_redirect(out->arena, jumps->sites[i], out->at);
}

static bool is_probed_return(const struct path_instr *instr)
{
    return instr->probes & PROBE_RESULT && instr->target;
}

static struct probed_calls find_probes(const struct sink *sink, const struct path *path)
{
    struct probed_calls calls = {0};

    for (const struct path_instr *instr = path->instrs; instr < path->instrs + path->instr_count;
         instr++) {
        calls.count += __builtin_popcount(instr->probes);
        calls.entry = instr->probes & PROBE_ENTRY ? instr : calls.entry;
        calls.ret = is_probed_return(instr) ? instr : calls.ret;
    }
    if (calls.entry && calls.entry->probes == PROBE_ENTRY &&
        (!calls.ret || calls.ret > calls.entry))
        calls.entry_path = sink_path(sink, calls.entry, 1, false);
    if (calls.entry_path && calls.entry_path->words != ENTRY_WORDS)
        calls.entry_path = NULL;
    return calls;
}

// Whether they are an entry, a return or the two in that order, and nothing else.
static bool are_plain(const struct probed_calls *calls)
{
    if (calls->entry)
        return calls->entry_path && calls->count == (calls->ret ? 2 : 1);
    return calls->ret && calls->count == 1;
}

static void load_rsp(struct zone *out, enum general reg, const struct path_instr *instr)
{
    x86_load(out, reg, VALUE_SLOT(instr->rsp.word[0]));
    if (instr->rsp.offset) {
        x86_set(out, RDX, instr->rsp.offset);
        x86_sum(out, reg, reg, RDX);
    }
}

static uint32_t slot_of_entry_word(const struct path_instr *entry, unsigned word)
{
    return VALUE_SLOT(entry->probed + word - ENTRY_ARGUMENT);
}

// Leaves in rcx the slot at which the entry's source belongs, and goes on if it is there.
static void find_source(struct zone *out, const struct probed_calls *calls,
                        struct forward_jumps *missing)
{
    enum { SPREAD = 0x61c88647 }; // 2^32 over the square of the golden ratio

    x86_load(out, RAX, slot_of_entry_word(calls->entry, ENTRY_ARGUMENT));
    x86_load(out, RDX, slot_of_entry_word(calls->entry, ENTRY_CALLER));
    x86_scaled_sum(out, RCX, RAX, RDX, 2);
    x86_multiply(out, RCX, SPREAD);
    x86_shift(out, RCX, CALL_SOURCE_BITS + __builtin_ctz(sizeof(struct call_source)) - 32);
    x86_compute_value(out, X86_AND, RCX, (CALL_SOURCES - 1) * sizeof(struct call_source));
    x86_offset(out, RCX, RCX, (int32_t)CALL_SLOT(sources));
    x86_compare(out, RAX, SOURCE(RCX, argument), WORD);
    jump_if(out, X86_NOT_EQUAL, missing);
    x86_compare(out, RDX, SOURCE(RCX, caller), WORD);
    jump_if(out, X86_NOT_EQUAL, missing);
    x86_compute_at(out, X86_CMP, SOURCE(RCX, path), (int32_t)calls->entry_path->number + 1, WORD);
    jump_if(out, X86_NOT_EQUAL, missing);
}

// After find_source has missed.
static void add_source(struct zone *out, const struct probed_calls *calls,
                       struct forward_jumps *to_record)
{
    struct forward_jumps is_free = {0};

    x86_compute_at(out, X86_CMP, SOURCE(RCX, count), 0, WORD);
    jump_if(out, X86_EQUAL, &is_free);
    x86_store_u32(out, CALL_SLOT(is_crowded), true);
    jump_if(out, X86_ALWAYS, to_record);
    land(out, &is_free);
    x86_store_u32(out, CALL_SLOT(has_sources), true);
    x86_store_value_at(out, SOURCE(RCX, path), 0);
    x86_store_at(out, SOURCE(RCX, argument), RAX);
    x86_store_at(out, SOURCE(RCX, caller), RDX);
    x86_store_value_at(out, SOURCE(RCX, path), (int32_t)calls->entry_path->number + 1);
}

static void commit(struct emitter *emitter, enum state_kind kind)
{
    emitter->state.committed |= 1U << INSTRUMENT_RECORD;
    emit_state(emitter, kind);
}

// Of the source in rcx.
static void hide_entry(struct emitter *emitter, const struct path_instr *entry)
{
    load_rsp(emitter->out, RAX, entry);
    x86_store(emitter->out, CALL_SLOT(open), RAX);
    emit_restore_flags(emitter);
    x86_store(emitter->out, CALL_SLOT(hidden), RCX);
    commit(emitter, STATE_LEAVING);
}

// Counts a call of the source in rcx, if this is its return with 0.
static void count_return(struct emitter *emitter, const struct probed_calls *calls,
                         struct forward_jumps *to_record)
{
    struct zone *out = emitter->out;
    const struct path_instr *ret = calls->ret;

    load_rsp(out, RAX, ret);
    if (calls->entry) {
        x86_set(out, RDX, calls->entry->rsp.offset);
        x86_compute_with(out, X86_SUB, RAX, RDX);
    }
    x86_compare(out, RAX,
                x86_slot(calls->entry ? VALUE_SLOT(calls->entry->rsp.word[0]) : CALL_SLOT(open)),
                WORD);
    jump_if(out, X86_NOT_EQUAL, to_record);
    x86_load(out, RAX, VALUE_SLOT(ret->target));
    x86_compare(out, RAX, SOURCE(RCX, caller), WORD);
    jump_if(out, X86_NOT_EQUAL, to_record);
    x86_compute_at(out, X86_CMP, x86_slot(VALUE_SLOT(ret->probed)), 0, sizeof(uint32_t));
    jump_if(out, X86_NOT_EQUAL, to_record);
    x86_compute_at(out, X86_ADD, SOURCE(RCX, count), 1, WORD);
    commit(emitter, STATE_FILTERING); // which says that `hidden` is out of date
    if (!calls->entry) {
        x86_store_value_at(out, x86_slot(CALL_SLOT(hidden)), 0);
        x86_store_value_at(out, x86_slot(CALL_SLOT(open)), 0);
    }
    emit_restore_flags(emitter);
}

// A thread that stops before it has cleared `hidden` has a call open at the sink, and so does not
// show this one again.
static void show_hidden_entry(struct zone *out)
{
    struct forward_jumps has_none = {0};

    x86_load(out, RDX, CALL_SLOT(hidden));
    x86_compute_value(out, X86_CMP, RDX, 0);
    jump_if(out, X86_EQUAL, &has_none);
    x86_load(out, RCX, SLOT(head));
    x86_load_at(out, RAX, SOURCE(RDX, path), WORD);
    x86_offset(out, RAX, RAX, -1);
    x86_store_at(out, x86_at_slot(RCX, WORD * ENTRY_PATH), RAX);
    x86_load(out, RAX, CALL_SLOT(open));
    x86_store_at(out, x86_at_slot(RCX, WORD * ENTRY_RSP), RAX);
    x86_load_at(out, RAX, SOURCE(RDX, argument), WORD);
    x86_store_at(out, x86_at_slot(RCX, WORD * ENTRY_ARGUMENT), RAX);
    x86_load_at(out, RAX, SOURCE(RDX, caller), WORD);
    x86_store_at(out, x86_at_slot(RCX, WORD * ENTRY_CALLER), RAX);
    x86_offset(out, RCX, RCX, WORD * ENTRY_WORDS);
    x86_store(out, SLOT(head), RCX);
    x86_store_value_at(out, x86_slot(CALL_SLOT(hidden)), 0);
    land(out, &has_none);
}

// Brings `open` past a path whose record has been written.
static void follow_open_call(struct zone *out, const struct path *path)
{
    x86_load(out, RCX, CALL_SLOT(open));
    for (const struct path_instr *instr = path->instrs; instr < path->instrs + path->instr_count;
         instr++) {
        if (instr->probes & PROBE_ENTRY) {
            load_rsp(out, RAX, instr);
            x86_compute_value(out, X86_CMP, RCX, 0);
            x86_set(out, RCX, SEVERAL_CALLS);
            x86_move_if(out, X86_EQUAL, RCX, RAX);
        }
        if (is_probed_return(instr)) {
            load_rsp(out, RAX, instr);
            x86_compute_with(out, X86_SUB, RAX, RCX);
            x86_move_if(out, X86_EQUAL, RCX, RAX);
        }
    }
    x86_store(out, CALL_SLOT(open), RCX);
}

// Goes back to the exit's own code, which is to go on at `back` with just `spilled` spilled.
static void go_back(struct emitter *emitter, uint16_t spilled, struct forward_jumps *back)
{
    emit_restore(emitter, ~spilled);
    jump_if(emitter->out, X86_ALWAYS, back);
}

// Hides or counts the call if it can, and otherwise goes on to whatever is written next.
static void try_plain_call(const struct emitter *filtering, const struct probed_calls *calls,
                           uint16_t spilled, struct forward_jumps *back)
{
    struct emitter plain = *filtering;
    struct forward_jumps missing = {0}, to_record = {0};
    struct zone *out = plain.out;

    if (calls->entry) {
        x86_compute_at(out, X86_CMP, x86_slot(CALL_SLOT(open)), 0, WORD);
        jump_if(out, X86_NOT_EQUAL, &to_record);
        find_source(out, calls, &missing);
    } else {
        x86_load(out, RCX, CALL_SLOT(hidden));
        x86_compute_value(out, X86_CMP, RCX, 0);
        jump_if(out, X86_EQUAL, &to_record);
    }
    if (calls->ret)
        count_return(&plain, calls, &to_record);
    else
        hide_entry(&plain, calls->entry);
    go_back(&plain, spilled, back);

    zone_add_state(out, filtering->state);
    land(out, &missing);
    if (calls->entry)
        add_source(out, calls, &to_record);
    land(out, &to_record);
}

static uint32_t most_bytes_aside(struct translator *translator, struct exit *exit,
                                 const struct probed_calls *calls)
{
    return FRAME_BYTES + PROBE_BYTES * calls->count +
           record_instrumentation.plan_exit(translator, exit);
}

static void filter_record(struct emitter *emitter, struct exit *exit, struct onward onward)
{
    struct translator *translator = emitter->translator;
    struct probed_calls calls = find_probes(translator->sink, exit->path);
    struct forward_jumps back = {0};
    uint32_t none_is_open = 0;

    zone_reserve(&translator->arena.aside, most_bytes_aside(translator, exit, &calls));
    emit_spill(emitter, LOOKUP_REGISTERS);
    if (!calls.entry) {
        x86_load(emitter->out, RCX, CALL_SLOT(open));
        none_is_open = x86_skip(emitter->out, X86_JRCXZ);
    }
    x86_jump(emitter->out, X86_ALWAYS, translator->arena.aside.at);
    if (!calls.entry)
        x86_land(emitter->out, none_is_open);

    struct emitter aside = *emitter;
    aside.out = &translator->arena.aside;
    emit_state(&aside, STATE_LEAVING);
    emit_spill(&aside, BIT(RAX) | BIT(RDX));
    emit_save_flags(&aside);
    if (are_plain(&calls))
        try_plain_call(&aside, &calls, emitter->state.spilled, &back);
    show_hidden_entry(aside.out);
    record_instrumentation.at_exit(&aside, exit, onward);
    commit(&aside, STATE_FILTERING);
    follow_open_call(aside.out, exit->path);
    emit_restore_flags(&aside);
    go_back(&aside, emitter->state.spilled, &back);
    land(emitter->out, &back);
}

static uint32_t plan(struct translator *translator, struct fragment *fragment,
                     struct fragment_plan *fragment_plan)
{
    return record_instrumentation.plan(translator, fragment, fragment_plan);
}

static void put_values_aside(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    record_instrumentation.before_instr(emitter, fragment, index);
}

static void put_target_aside(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    record_instrumentation.after_transfer(emitter, fragment, index);
}

static uint32_t plan_exit(struct translator *translator, struct exit *exit)
{
    return record_instrumentation.plan_exit(translator, exit);
}

const struct instrumentation call_filter_instrumentation = {
    .plan = plan,
    .before_instr = put_values_aside,
    .after_transfer = put_target_aside,
    .plan_exit = plan_exit,
    .at_exit = filter_record,
    .after_exit = record_ask_if_ring_is_full,
};
