#include "engine/cache/translate/record_values.h"

#include "decode/encoding.h"
#include "decode/masks.h"
#include "decode/moves.h"
#include "decode/op.h"
#include "engine/cache/translate/context_layout.h"
#include "engine/cache/translate/routines.h"
#include "engine/cache/translate/variable_work.h"
#include "engine/cache/translate/x86.h"

enum { WIDEST_ACCESS = 64, PAGE_BITS = 12, OVERFLOW_FLAG = 1 << 11 };

// The end of the room for a path record is free, since none is nearly that long.
#define FXSAVE_SLOT \
    (uint32_t)((SLOT(values) + sizeof((struct context_memory *)NULL)->values - 512) & -16)

bool record_values_can(const struct xtrace_op *op)
{
    if (op_has_lanes(op) || (op_transfers_control(op) && !move_is_near_branch(op)) ||
        (op_is_masked(op) && !__builtin_cpu_supports("bmi2")))
        return false;
    for (unsigned i = 0; i < op->memory_count; i++) {
        unsigned size = op->memory[i].size, rest = size % sizeof(uint64_t);

        if (size > WIDEST_ACCESS || rest & (rest - 1))
            return false;
    }
    return true;
}

// Works out an address from the words that have been put aside. Both registers are spilled.
static struct x86_address find_address(struct zone *out, const struct formula *formula,
                                       enum general result, enum general scratch)
{
    bool is_near = x86_fits_32(formula->offset) && x86_fits_32(formula->offset + WIDEST_ACCESS);
    bool starts_with_word = is_near && formula->scale[0] == 1;

    if (starts_with_word)
        x86_load(out, result, VALUE_SLOT(formula->word[0]));
    else
        x86_set(out, result, formula->offset);
    for (size_t term = starts_with_word; term < COUNT_OF(formula->word); term++) {
        if (formula->scale[term]) {
            x86_load(out, scratch, VALUE_SLOT(formula->word[term]));
            x86_scaled_sum(out, result, result, scratch, formula->scale[term]);
        }
    }
    return x86_at(result, starts_with_word ? (int32_t)formula->offset : 0);
}

// The whole operand, at rdx, is about to be loaded, and must touch no page that the instruction
// does not. With no lane active, any other bytes will do. With only some, and two pages, the tracer
// has to take the value.
static void keep_to_active_pages(struct zone *out, const struct xtrace_op *op, uint32_t lanes_slot)
{
    x86_load(out, RCX, lanes_slot);
    uint32_t is_empty = x86_skip(out, X86_JRCXZ);
    x86_set(out, RAX, -low_lanes(op->mask.lanes));
    x86_sum(out, RCX, RCX, RAX);
    uint32_t is_full = x86_skip(out, X86_JRCXZ);

    x86_offset(out, RCX, RDX, (int32_t)op->memory->size - 1);
    x86_rotate_right(out, RCX, RCX, PAGE_BITS);
    x86_rotate_right(out, RAX, RDX, PAGE_BITS);
    x86_not(out, RAX);
    x86_load_address(out, RCX, x86_at_sum(RCX, RAX, 1));
    x86_move(out, RCX, RCX, 1);
    uint32_t is_in_one_page = x86_skip(out, X86_JRCXZ);
    x86_trap(out);

    x86_land(out, is_empty);
    x86_address_of(out, RDX, ROUTINES_BIT_COUNTS);
    x86_land(out, is_full);
    x86_land(out, is_in_one_page);
}

static void copy_bytes(struct zone *out, uint32_t slot, struct x86_address from, unsigned size,
                       enum general scratch)
{
    for (unsigned at = 0; at < size;
         at += sizeof(uint64_t), from.displacement += sizeof(uint64_t)) {
        x86_load_at(out, scratch, from,
                    size - at < sizeof(uint64_t) ? size - at : sizeof(uint64_t));
        x86_store(out, slot + at, scratch);
    }
}

void record_access_value(struct emitter *emitter, const struct path *path, unsigned word)
{
    const struct source *source = &path->sources[word];
    const struct path_instr *instr = &path->instrs[source->instr];
    const struct path_access *access = path_source_access(path, source);
    const struct xtrace_op *op = instr->insn->op;
    bool is_masked = op->mask.access != XTRACE_ACCESS_WHOLE;
    uint16_t busy = emitter->state.fragment->used;

    if (is_masked && source->kind == SOURCE_LOADED)
        variable_work_note_mask(emitter, op, instr);
    if (is_masked)
        emit_spill(emitter, BIT(RAX) | BIT(RCX) | BIT(RDX));

    enum general base = is_masked ? RDX : emit_spill_any(emitter, 0, busy);
    enum general scratch = is_masked ? RAX : emit_spill_any(emitter, BIT(base), busy);
    struct x86_address address = find_address(emitter->out, &access->address, base, scratch);
    if (is_masked) {
        x86_load_address(emitter->out, RDX, address);
        keep_to_active_pages(emitter->out, op, VALUE_SLOT(instr->mask));
        address = x86_at(RDX, 0);
    }
    copy_bytes(emitter->out, VALUE_SLOT(word), address, op->memory[access->operand].size, scratch);
}

// Only the stack could show all the flags at once.
static void record_flags(struct emitter *emitter, uint32_t slot)
{
    emit_spill(emitter, BIT(RAX));
    x86_low_flags(emitter->out);
    uint32_t no_overflow = x86_skip(emitter->out, X86_JNO);
    x86_offset(emitter->out, RAX, RAX, OVERFLOW_FLAG);
    x86_land(emitter->out, no_overflow);
    x86_store(emitter->out, slot, RAX);
}

static void record_register(struct emitter *emitter, const struct xtrace_op *op, xtrace_reg reg,
                            uint32_t slot, bool *has_saved_x87)
{
    const struct xtrace_register *about = xtrace_register(reg);
    struct zone *out = emitter->out;

    if (about->kind == XTRACE_REGISTER_GENERAL) {
        emit_restore(emitter, BIT(reg - REGISTER_RAX));
        x86_store(out, slot, reg - REGISTER_RAX);
    } else if (about->kind == XTRACE_REGISTER_FLAGS) {
        record_flags(emitter, slot);
    } else if (about->kind == XTRACE_REGISTER_VECTOR) {
        // Mixing the two encodings can be very slow, and only SSE's is on every CPU.
        x86_store_vector(out, slot, register_vector_number(reg), about->size,
                         encoding_read(op->bytes, op->length).scheme == SCHEME_LEGACY);
    } else if (about->kind == XTRACE_REGISTER_MASK) {
        emit_spill(emitter, BIT(RAX));
        x86_mask_bits(out, RAX, reg - REGISTER_K0, __builtin_cpu_supports("avx512bw") ? 64 : 16);
        x86_store(out, slot, RAX);
    } else {
        emit_spill(emitter, BIT(RAX));
        if (!*has_saved_x87)
            x86_fxsave(out, FXSAVE_SLOT);
        *has_saved_x87 = true;
        copy_bytes(out, slot,
                   (struct x86_address){.in_context = true,
                                        .displacement = FXSAVE_SLOT + fxsave_offset(reg)},
                   about->size, RAX);
    }
}

void record_results(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    const struct path *path = fragment->path;
    bool has_begun = false, has_saved_x87 = false;
    unsigned first = emitter->next_word;

    if (!path || !path->instrs[index].value_count)
        return;
    // A string may be of any length, so the tracer takes it, and the rest with it.
    if (path_instr_strings(path, &path->instrs[index])) {
        emit_state_in(emitter, STATE_RAN, fragment, index + 1);
        x86_trap(emitter->out);
        return;
    }
    while (first > 1 && path->sources[first - 1].instr == index)
        first--;
    for (unsigned word = first; word < emitter->next_word; word++) {
        const struct source *source = &path->sources[word];

        if (source->lane || (source->kind != SOURCE_RESULT && source->kind != SOURCE_STORED))
            continue;
        if (!has_begun)
            emit_state_in(emitter, STATE_RAN, fragment, index + 1);
        has_begun = true;
        if (source->kind == SOURCE_STORED)
            record_access_value(emitter, path, word);
        else
            record_register(emitter, path->instrs[index].insn->op, source->which, VALUE_SLOT(word),
                            &has_saved_x87);
    }
    if (has_begun)
        emit_state_in(emitter, STATE_BEFORE, fragment, index + 1);
}
