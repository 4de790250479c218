#include "engine/cache/translate/stack_offsets.h"

#include <stdlib.h>

enum { WIDE = 8, EXTENDS_REG = 4, FARTHEST = 1 << 24 }; // the first two are bits of REX

enum opcode {
    PUSH_REGISTER = 0x50,
    POP_REGISTER = 0x58,
    PUSH_VALUE = 0x68,
    PUSH_SMALL_VALUE = 0x6a,
    COMPUTE = 0x81,
    COMPUTE_SMALL = 0x83,
    MOVE_TO_RM = 0x89,
    MOVE_TO_REG = 0x8b,
    PUSH_RM = 0xff,
};

// What the middle bits of a ModRM byte choose for COMPUTE and PUSH_RM.
enum { DOES_ADD = 0, DOES_SUBTRACT = 5, DOES_PUSH = 6 };

// Whether the instruction has a one-byte opcode, and no prefix but REX.
static bool is_bare(const struct code *code)
{
    bool has_rex = (code->bytes[0] & 0xf0) == 0x40;
    const struct shape *shape = code_shape(code);

    return code->bytes[has_rex] == shape->opcode &&
           (!shape->modrm_at || shape->modrm_at == has_rex + 1);
}

static unsigned middle_bits(const struct code *code)
{
    return code->bytes[code_shape(code)->modrm_at] >> 3 & 7;
}

int stack_offsets_step(const struct code *code)
{
    const struct shape *shape = code_shape(code);

    if (!is_bare(code))
        return 0;
    if ((shape->opcode & ~7) == POP_REGISTER)
        return shape->written == 1U << RSP ? 0 : (int)sizeof(uint64_t);

    bool pushes = (shape->opcode & ~7) == PUSH_REGISTER || shape->opcode == PUSH_VALUE ||
                  shape->opcode == PUSH_SMALL_VALUE ||
                  (shape->opcode == PUSH_RM && middle_bits(code) == DOES_PUSH);
    return pushes ? -(int)sizeof(uint64_t) : 0;
}

// What an instruction does that sets one register to another plus a constant.
struct shift {
    enum general to, from;
    int64_t by;
};

static bool find_shift(const struct code *code, struct shift *shift)
{
    const struct shape *shape = code_shape(code);
    const uint8_t *modrm = code->bytes + shape->modrm_at;

    *shift = (struct shift){RSP, RSP, stack_offsets_step(code)};
    if (shift->by)
        return true;
    if (!is_bare(code) || !(shape->rex & WIDE) || !shape->modrm_at || *modrm >> 6 != 3)
        return false;

    enum general rm = shape_rm_register(shape, code->bytes);
    enum general reg = middle_bits(code) | (shape->rex & EXTENDS_REG) << 1;
    int32_t value = (modrm[1] ^ 0x80) - 0x80;

    if (shape->opcode == MOVE_TO_RM || shape->opcode == MOVE_TO_REG) {
        *shift =
            shape->opcode == MOVE_TO_RM ? (struct shift){rm, reg, 0} : (struct shift){reg, rm, 0};
        return true;
    }
    if (shape->opcode == COMPUTE)
        memcpy(&value, modrm + 1, sizeof value);
    *shift = (struct shift){rm, rm, middle_bits(code) == DOES_ADD ? value : -(int64_t)value};
    return (shape->opcode == COMPUTE || shape->opcode == COMPUTE_SMALL) &&
           (middle_bits(code) == DOES_ADD || middle_bits(code) == DOES_SUBTRACT);
}

void stack_offsets_pass(struct stack_offsets *offsets, const struct code *code)
{
    struct shift shift;
    bool follows = find_shift(code, &shift) && offsets->known & 1U << shift.from &&
                   labs(offsets->of[shift.from] + shift.by) < FARTHEST;

    offsets->known &= ~code_shape(code)->written;
    if (follows) {
        offsets->known |= 1U << shift.to;
        offsets->of[shift.to] = (int32_t)(offsets->of[shift.from] + shift.by);
    }
}
