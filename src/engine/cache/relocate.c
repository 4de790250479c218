#include "engine/cache/relocate.h"

enum {
    MODRM_REG = 0x38,
    MOD_DISP32 = 0x80,
    NO_BASE_OR_INDEX = 0x25,
    REX_B = 1,
    REX_X = 2
};

// Writes a rip-relative instruction with another form of that operand.
static void with_operand(struct stream *out, const struct code *code, const uint8_t *form,
                         size_t form_size, uint32_t displacement)
{
    const struct encoding *encoding = code->encoding;
    size_t modrm_at = encoding->shape.modrm_at, rest_at = modrm_at + 1 + sizeof displacement;

    x86_bytes(out, encoding->bytes, modrm_at);
    X86(out, (encoding->bytes[modrm_at] & MODRM_REG) | form[0]);
    x86_bytes(out, form + 1, form_size - 1);
    x86_u32(out, displacement);
    x86_bytes(out, encoding->bytes + rest_at, encoding->size - rest_at);
}

// One that the instruction's own B bit selects, so that no prefix has to change.
static enum general choose_base(const struct shape *shape)
{
    enum general reg = shape->rex & REX_B ? R15 : RDI;

    while ((reg & 7) == RSP || (shape->used & BIT(reg)))
        reg--;
    return reg;
}

static void relocate_operand(struct emitter *emitter, const struct code *code)
{
    struct stream *out = emitter->out;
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
        enum general base = choose_base(shape);

        emit_borrow(emitter, BIT(base));
        x86_set(out, base, address);
        with_operand(out, code, (uint8_t[]){MOD_DISP32 | (base & 7)}, 1, 0);
    }
}

void relocate_leg(struct emitter *emitter, struct fragment *fragment, unsigned index)
{
    const struct code *code = fragment->legs[index].code;

    if (!code_shape(code)->rip_relative) {
        if (emitter->mark.kind != MARK_COPIED)
            emit_state_in(emitter, MARK_COPIED, fragment, index);
        x86_bytes(emitter->out, code->encoding->bytes, code->encoding->size);
        return;
    }
    emit_state_in(emitter, MARK_BEFORE, fragment, index);
    relocate_operand(emitter, code);
    emit_state_in(emitter, MARK_BEFORE, fragment, index + 1);
    if (emitter->mark.saved)
        emit_give_back(emitter);
}

void relocate_branch_target(struct emitter *emitter, const struct code *code)
{
    struct stream *out = emitter->out;
    const struct encoding *encoding = code->encoding;
    const struct shape *shape = &encoding->shape;

    if (shape->uses_fs)
        X86(out, 0x64);
    if (shape->rip_relative) {
        X86(out, 0x48, 0xa1); // mov rax, [a 64-bit address]
        x86_u64(out, code_target(code));
        return;
    }
    if (shape->short_addresses)
        X86(out, 0x67);
    // mov rax, the same operand
    X86(out, 0x48 | (shape->rex & (REX_X | REX_B)), 0x8b,
        encoding->bytes[shape->modrm_at] & ~MODRM_REG);
    x86_bytes(out, encoding->bytes + shape->modrm_at + 1, encoding->size - shape->modrm_at - 1);
}
