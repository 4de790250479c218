#include "engine/cache/translate/variable_work.h"

#include <limits.h>

#include "decode/masks.h"
#include "decode/registers.h"
#include "engine/cache/translate/relocate.h"
#include "engine/cache/translate/routines.h"

// The instruction in the fragment's path, or NULL if there is none.
static const struct path_instr *recorded(const struct fragment *fragment, unsigned index)
{
    return fragment->path ? &fragment->path->instrs[index] : NULL;
}

static void emit_work(struct emitter *emitter, const struct fragment_instr *instr)
{
    emit_before_running(emitter, code_shape(instr->code));
    emit_state(emitter, STATE_WORKING);
    x86_copy(emitter->out, instr->code);
    emit_after_running(emitter, code_shape(instr->code));
    emit_state(emitter, STATE_WORKED);
    emit_spill(emitter, BIT(RAX) | BIT(RCX));
}

// Adds rcx to a count slot. Only the last instruction changes the slot.
static void add_rcx(struct zone *out, uint32_t count_slot)
{
    x86_load(out, RAX, SLOT_OF_COUNT(count_slot));
    x86_sum(out, RAX, RAX, RCX);
    x86_store(out, SLOT_OF_COUNT(count_slot), RAX);
}

// rcx = rax - rcx
static void subtract(struct zone *out)
{
    x86_not(out, RCX);
    x86_load_address(out, RCX, x86_at_sum(RAX, RCX, 1));
}

// Only the stack could show the direction flag, so this takes the sign of the pointer's move.
static void record_direction(struct zone *out, enum general pointer, uint32_t slot)
{
    x86_offset(out, RAX, pointer, 0);
    x86_load(out, RCX, slot);
    subtract(out);
    x86_swap_bytes(out, RCX, sizeof(uint64_t));
    x86_extend_sign(out, RCX);
    x86_set(out, RAX, 0);
    subtract(out);
    x86_store(out, slot, RCX);
}

// Adds rcx to the count slot of the instruction, or 1 to the next if rcx is 0.
static void count_work(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct zone *out = emitter->out;
    struct fragment_instr *instr = &fragment->instrs[index];

    instr->count_slot = count_slots_add(&emitter->translator->count_slots, fragment);
    count_slots_add(&emitter->translator->count_slots, fragment);

    uint32_t idle = x86_skip(out, X86_JRCXZ);
    add_rcx(out, instr->count_slot);
    emit_state_in(emitter, STATE_BEFORE, fragment, index + 1);
    uint32_t counted = x86_skip(out, X86_JMP_SHORT);

    x86_land(out, idle);
    emit_state_in(emitter, STATE_WORKED, fragment, index);
    emit_add_through(emitter, SLOT_OF_COUNT(instr->count_slot + 1), 1, RAX);
    x86_land(out, counted);
}

void variable_work_emit_repeat(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct zone *out = emitter->out;
    const struct path_instr *record = recorded(fragment, index);
    bool directed = record && sink_takes_addresses(emitter->translator->sink);
    enum general pointer = directed ? record->insn->op->memory->base - REGISTER_RAX : RDI;

    emit_state_in(emitter, STATE_BEFORE, fragment, index);
    emit_before_running(emitter, code_shape(fragment->instrs[index].code));
    x86_store(out, SLOT(before), RCX);
    if (directed)
        x86_store(out, VALUE_SLOT(record->work + 1), pointer);
    emit_work(emitter, &fragment->instrs[index]);
    if (directed) {
        record_direction(out, pointer, VALUE_SLOT(record->work + 1));
        x86_load(out, RCX, SPILL_SLOT(RCX));
    }
    x86_load(out, RAX, SLOT(before));
    subtract(out);
    if (record)
        x86_store(out, VALUE_SLOT(record->work), RCX);
    if (translator_tallies(emitter->translator))
        count_work(emitter, fragment, index);
    emit_state_in(emitter, STATE_BEFORE, fragment, index + 1);
}

// Keeps a bit for each active lane in rcx and in SLOT(before). A mask can have more bits than that.
// `element_size` is that of a vector whose signs are the mask.
static void note_active_lanes(struct zone *out, xtrace_reg mask, unsigned lanes,
                              unsigned element_size)
{
    if (register_is_mask(mask))
        x86_mask_bits(out, RCX, mask - REGISTER_K0, lanes);
    else if (element_size == 1)
        x86_byte_signs(out, RCX, register_vector_number(mask));
    else
        x86_sign_bits(out, RCX, register_vector_number(mask), element_size);
    if (lanes <= CHAR_BIT) {
        x86_move(out, RCX, RCX, 1);
        x86_address_of(out, RAX, ROUTINES_LOW_BITS(lanes));
        x86_look_up(out, RCX, RAX);
    }
    x86_store(out, SLOT(before), RCX);
}

// Leaves in rcx how many lanes were active.
static void count_active_lanes(struct emitter *emitter, unsigned lanes)
{
    struct zone *out = emitter->out;

    x86_address_of(out, RAX, ROUTINES_BIT_COUNTS);
    x86_load_u8(out, RCX, SLOT(before));
    x86_look_up(out, RCX, RAX);
    for (unsigned byte = 1; byte < lanes / CHAR_BIT; byte++) {
        emit_spill(emitter, BIT(RDX));
        x86_load_u8(out, RDX, SLOT(before) + byte);
        x86_look_up(out, RDX, RAX);
        x86_sum(out, RCX, RCX, RDX);
    }
}

void variable_work_emit_gather(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    struct zone *out = emitter->out;
    struct fragment_instr *instr = &fragment->instrs[index];
    const struct xtrace_memory_operand *operand = &code_insn(instr->code)->op->memory[0];

    emit_state_in(emitter, STATE_BEFORE, fragment, index);
    emit_spill(emitter, BIT(RAX) | BIT(RCX));
    note_active_lanes(out, operand->mask, operand->lanes, operand->size);
    if (recorded(fragment, index))
        x86_store(out, VALUE_SLOT(recorded(fragment, index)->work), RCX);
    emit_work(emitter, instr);
    if (translator_tallies(emitter->translator)) {
        instr->count_slot = count_slots_add(&emitter->translator->count_slots, fragment);
        count_active_lanes(emitter, operand->lanes);
        add_rcx(out, instr->count_slot);
    }
    emit_state_in(emitter, STATE_BEFORE, fragment, index + 1);
}

void variable_work_note_mask(struct emitter *emitter, const struct xtrace_op *op,
                             const struct path_instr *instr)
{
    emit_spill(emitter, BIT(RAX) | BIT(RCX));
    note_active_lanes(emitter->out, op->mask.reg, op->mask.lanes,
                      op->memory_count ? mask_access_size(op) : 0);
    if (instr)
        x86_store(emitter->out, VALUE_SLOT(instr->mask), RCX);
}

void variable_work_emit_masked(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    const struct xtrace_op *op = code_insn(fragment->instrs[index].code)->op;

    emit_state_in(emitter, STATE_BEFORE, fragment, index);
    variable_work_note_mask(emitter, op, recorded(fragment, index));
    relocate_instr(emitter, fragment, index);
    if (translator_tallies(emitter->translator)) {
        emit_state_in(emitter, STATE_WORKED, fragment, index);
        emit_spill(emitter, BIT(RAX) | BIT(RCX));
        count_active_lanes(emitter, op->mask.lanes);
        count_work(emitter, fragment, index);
    }
    emit_state_in(emitter, STATE_BEFORE, fragment, index + 1);
}
