#include "engine/cache/translate/relocate.h"

enum { MODRM_REG = 0x38, MOD_DISP32 = 0x80, NO_BASE_OR_INDEX = 0x25, REX_B = 1, REX_X = 2 };

// Writes a rip-relative instruction with another form of that operand.
static void with_operand(struct zone *out, const struct code *code, const uint8_t *form,
                         size_t form_size, uint32_t displacement)
{
    const struct shape *shape = code_shape(code);
    size_t rest_at = shape->modrm_at + 1 + sizeof displacement;

    x86_bytes(out, code->bytes, shape->modrm_at);
    X86(out, (code->bytes[shape->modrm_at] & MODRM_REG) | form[0]);
    x86_bytes(out, form + 1, form_size - 1);
    x86_u32(out, displacement);
    x86_bytes(out, code->bytes + rest_at, shape->length - rest_at);
}

// One that the instruction's own B bit selects, so that no prefix has to change. A plain load
// can use its destination.
static enum general spill_base(struct emitter *emitter, const struct shape *shape, uint16_t busy)
{
    uint16_t selectable = (shape->rex & REX_B ? 0xff00 : 0x00ff) & ~(BIT(RSP) | BIT(R12));

    return emit_spill_any(
        emitter, selectable & shape->replaced ? ~shape->replaced : ~selectable | shape->used, busy);
}

static void relocate_operand(struct emitter *emitter, const struct code *code, uint16_t busy)
{
    struct zone *out = emitter->out;
    const struct shape *shape = code_shape(code);
    uint64_t address = code_target(code);
    uint64_t distance = address - (out->arena->address + out->at + shape->length);

    if (x86_fits_32(distance)) {
        with_operand(out, code, (uint8_t[]){RBP}, 1, distance);
    } else if (shape->loads_address) {
        x86_set(out, __builtin_ctz(shape->written), address);
    } else if (x86_fits_32(address) && !(shape->rex & REX_X) && shape->length < XTRACE_MAX_LENGTH) {
        with_operand(out, code, (uint8_t[]){RSP, NO_BASE_OR_INDEX}, 2, address);
    } else {
        enum general base = spill_base(emitter, shape, busy);

        x86_set(out, base, address);
        with_operand(out, code, (uint8_t[]){MOD_DISP32 | (base & 7)}, 1, 0);
    }
}

void relocate_instr(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    const struct code *code = fragment->instrs[index].code;
    const struct shape *shape = code_shape(code);
    bool changes_state = shape->rip_relative || (shape->used & emitter->state.spilled);

    if (changes_state) {
        emit_state_in(emitter, STATE_BEFORE, fragment, index);
        emit_before_running(emitter, shape);
    } else if (emitter->state.kind != STATE_COPIED) {
        emit_state_in(emitter, STATE_COPIED, fragment, index);
    }
    if (shape->rip_relative)
        relocate_operand(emitter, code, fragment->used);
    else
        x86_bytes(emitter->out, code->bytes, shape->length);
    emit_after_running(emitter, shape);
    if (changes_state)
        emit_state_in(emitter, STATE_BEFORE, fragment, index + 1);
}

void relocate_branch_target(struct emitter *emitter, const struct code *code)
{
    struct zone *out = emitter->out;
    const struct shape *shape = code_shape(code);

    if (shape->rip_relative)
        x86_set(out, R11, code_target(code));
    if (shape->uses_fs)
        X86(out, 0x64);
    if (shape->rip_relative) {
        X86(out, 0x4d, 0x8b, 0x1b); // mov r11, [r11]
        return;
    }
    if (shape->short_addresses)
        X86(out, 0x67);
    // mov r11, the same operand
    X86(out, 0x4c | (shape->rex & (REX_X | REX_B)), 0x8b,
        (code->bytes[shape->modrm_at] & ~MODRM_REG) | (R11 & 7) << 3);
    x86_bytes(out, code->bytes + shape->modrm_at + 1, shape->length - shape->modrm_at - 1);
}
