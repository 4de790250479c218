#include "engine/cache/translate/record_paths.h"

#include "decode/registers.h"
#include "decode/shape.h"
#include "engine/cache/translate/arena.h"
#include "engine/cache/translate/budget.h"
#include "engine/cache/translate/context_layout.h"
#include "engine/cache/translate/emitter.h"
#include "engine/cache/translate/fragment.h"
#include "engine/cache/translate/fragment_plan.h"
#include "engine/cache/translate/instrumentation.h"
#include "engine/cache/translate/record_times.h"
#include "engine/cache/translate/record_values.h"
#include "engine/cache/translate/translator.h"
#include "engine/cache/translate/x86.h"
#include "engine/code/code.h"
#include "path/path.h"
#include "path/sink.h"

const struct path *recorded_path(const struct translator *translator,
                                 const struct fragment *fragment, unsigned done, bool taken,
                                 bool unfinished)
{
    struct path_instr instrs[FRAGMENT_MOST_INSTRS];
    bool wanted = sink_takes_every_path(translator->sink);

    if (!sink_takes_records(translator->sink) || translator->coasts)
        return NULL;
    for (unsigned i = 0; i < done && !wanted; i++)
        wanted = code_probes(fragment->instrs[i].code, translator->sink);
    if (!wanted)
        return NULL;
    if (fragment->path && done && !unfinished)
        return path_intern_start(&translator->sink->inventory->paths, fragment->path, done, taken,
                                 sink_takes_addresses(translator->sink));
    for (unsigned i = 0; i < done; i++) {
        const struct fragment_instr *instr = &fragment->instrs[i];

        instrs[i] = (struct path_instr){.insn = code_insn(instr->code),
                                        .probes = code_probes(instr->code, translator->sink),
                                        .taken = i + 1 < done ? instr->taken : taken};
    }
    return sink_path(translator->sink, instrs, done, unfinished);
}

void record_time(struct emitter *emitter, const struct fragment *fragment, unsigned index,
                 uint32_t slot)
{
    struct zone *out = emitter->out;

    if (emitter->translator->has_budget) {
        budget_emit_time(emitter, fragment, index);
        x86_store(out, slot, RAX);
        return;
    }
    x86_read_time(out);
    x86_store(out, slot, RAX);
    x86_store_low(out, slot + sizeof(uint32_t), RDX);
}

static void copy_slot(struct emitter *emitter, uint32_t to, uint32_t from)
{
    enum general scratch = emit_spill_any(emitter, 0, ~LOOKUP_REGISTERS);

    x86_load(emitter->out, scratch, from);
    x86_store(emitter->out, to, scratch);
}

// Leaves in rcx what the addresses of all lanes have in common, with rax spilled too.
static void load_origin(struct emitter *emitter, const struct xtrace_memory_operand *operand)
{
    struct zone *out = emitter->out;

    if (operand->base)
        emit_restore(emitter, BIT(operand->base - REGISTER_RAX));
    emit_spill(emitter, BIT(RAX) | BIT(RCX));
    if (operand->base)
        x86_offset(out, RCX, operand->base - REGISTER_RAX, (int32_t)operand->displacement);
    else
        x86_set(out, RCX, operand->displacement);
    if (operand->segment) {
        x86_load(out, RAX, SLOT(fs_base));
        x86_sum(out, RCX, RCX, RAX);
    }
}

// The whole index register is stored from `slot` on, perhaps over words that are still to come. The
// addresses then replace the indices, from the last down, since they may be wider.
static void put_lanes_aside(struct emitter *emitter, const struct xtrace_memory_operand *operand,
                            uint32_t slot)
{
    struct zone *out = emitter->out;

    x86_store_vector(out, slot, register_vector_number(operand->index),
                     register_is_mask(operand->mask) ? 64 : 32, false);
    load_origin(emitter, operand);
    for (uint32_t lane = operand->lanes; lane--;) {
        if (operand->index_size == sizeof(int32_t))
            x86_load_s32(out, RAX, slot + lane * operand->index_size);
        else
            x86_load(out, RAX, slot + lane * operand->index_size);
        x86_scaled_sum(out, RAX, RCX, RAX, operand->scale);
        x86_store(out, slot + lane * sizeof(uint64_t), RAX);
    }
}

static void put_aside(struct emitter *emitter, const struct fragment *fragment, unsigned word)
{
    const struct path *path = fragment->path;
    const struct source *source = &path->sources[word];
    uint32_t slot = VALUE_SLOT(word);

    switch (source->kind) {
    case SOURCE_ADDRESS: // of a gather or scatter: any other such instruction is stepped
        if (source->lane == 0)
            put_lanes_aside(emitter, path->instrs[source->instr].insn->op->memory, slot);
        break;
    case SOURCE_REGISTER:
        emit_restore(emitter, BIT(source->which));
        x86_store(emitter->out, slot, source->which);
        break;
    case SOURCE_LOADED:
        if (source->lane == 0)
            record_access_value(emitter, path, word);
        break;
    case SOURCE_FS_BASE:
        copy_slot(emitter, slot, SLOT(fs_base));
        break;
    case SOURCE_SYSCALL_NUMBER:
        copy_slot(emitter, slot, SLOT(syscall_number));
        break;
    case SOURCE_SYSCALL_TIME:
        copy_slot(emitter, slot, SLOT(syscall_time));
        break;
    case SOURCE_CALLER:
        emit_spill(emitter, BIT(RAX));
        x86_load_at(emitter->out, RAX, x86_at(RSP, 0), sizeof(uint64_t));
        x86_store(emitter->out, slot, RAX);
        break;
    case SOURCE_TIME:
    case SOURCE_RETURN_TIME: // a fragment begins after its system call
        record_time_word(emitter, fragment, word);
        break;
    default: // the instruction's own code has these, or the exit
        break;
    }
}

// The most bytes that copy a record into the ring.
static uint32_t most_bytes_for(const struct path *path)
{
    return path ? 160 + 17 * path->words : 0;
}

static uint32_t plan_record(struct translator *translator, struct fragment *fragment,
                            struct fragment_plan *plan)
{
    unsigned count = fragment->instr_count;
    const struct path *path = NULL;

    (void)plan;
    fragment->path = NULL; // or recorded_path would take it for this plan's
    if (count)
        path = recorded_path(translator, fragment, count, fragment->instrs[count - 1].taken, false);
    fragment->path = path;
    for (unsigned word = 1; path && word < path->words; word++)
        instr_instrument(&fragment->instrs[path->sources[word].instr], INSTRUMENT_RECORD);
    // A word is put aside in no more than four times the code that copies it.
    return 5 * most_bytes_for(path);
}

static void put_values_aside(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    const struct path *path = fragment->path;

    for (unsigned *word = &emitter->next_word;
         *word < path->words && path->sources[*word].instr == index; ++*word)
        put_aside(emitter, fragment, *word);
}

static void put_target_aside(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    if (!fragment->path || !fragment->path->instrs[index].target)
        return;
    x86_store(emitter->out, VALUE_SLOT(fragment->path->instrs[index].target), R11);
    record_end_of_call(emitter, &fragment->path->instrs[index]);
}

static uint32_t plan_exit_record(struct translator *translator, struct exit *exit)
{
    if (translator->sink->inline_models)
        return 0;
    if (exit->from->path && !exit->path)
        exit->path = recorded_path(translator, exit->from, exit->done, exit->taken, false);
    return most_bytes_for(exit->path);
}

static void copy_into_ring(struct emitter *emitter, struct exit *exit, struct onward onward)
{
    struct zone *out = emitter->out;
    const struct path *path = exit->path;

    emit_spill(emitter, LOOKUP_REGISTERS);

    enum general scratch = emit_spill_any(emitter, BIT(RCX), onward.busy);

    x86_load(out, RCX, SLOT(head));

    x86_prefetch(out, x86_at_slot(RCX, RING_PREFETCH_BYTES));
    x86_store_value_at(out, x86_at_slot(RCX, 0), (int32_t)path->number);
    for (uint32_t word = 1; word < path->words; word++) {
        x86_load(out, scratch, word == path->clock ? SLOT(clock) : VALUE_SLOT(word));
        x86_store_at(out, x86_at_slot(RCX, word * sizeof(uint64_t)), scratch);
    }
    x86_offset(out, RCX, RCX, (int32_t)sizeof(uint64_t) * path->words);
    x86_store(out, SLOT(head), RCX);
}

void record_ask_unless_zero(struct emitter *emitter, const struct exit *exit)
{
    struct zone *out = emitter->out;
    uint32_t is_zero = x86_skip(out, X86_JRCXZ);

    if (exit->kind != EXIT_INDIRECT)
        x86_set(out, R11, exit->target);
    x86_jump(out, X86_ALWAYS, emitter->translator->routines.lookup_failed);
    x86_land(out, is_zero);
}

// The tracer empties a full ring at any request.
void record_ask_if_ring_is_full(struct emitter *emitter, struct exit *exit)
{
    emit_restore(emitter, ~LOOKUP_REGISTERS);
    x86_load_u8(emitter->out, RCX, SLOT(head) + 2);
    x86_load_at(emitter->out, RCX, x86_at_slot(RCX, SLOT(is_past_block)), 1);
    record_ask_unless_zero(emitter, exit);
}

const struct instrumentation record_instrumentation = {
    .plan = plan_record,
    .before_instr = put_values_aside,
    .after_transfer = put_target_aside,
    .plan_exit = plan_exit_record,
    .at_exit = copy_into_ring,
    .after_exit = record_ask_if_ring_is_full,
};
