#include "decode/moves.h"

#include <string.h>

#include "decode/encoding.h"
#include "decode/op.h"
#include "decode/patterns.h"
#include "decode/registers.h"

enum { REX_B = 1, REX_R = 4 };

// What an instruction has to do with moving.
enum move_class { NO_MOVE, LOAD, STORE, PUSH, EXCHANGE, STORE_STRING, VECTOR_MOVE };

static enum move_class move_of(const struct encoding *encoding)
{
    bool is_legacy = encoding->scheme == SCHEME_LEGACY;

    // clang-format off
    switch (whole_opcode(encoding)) {
    case 0x8a: case 0x8b: case 0x63: case 0x58 ... 0x5f: case 0xc9: // mov, movsxd, pop, leave
    case AFTER_0F(0xb6): case AFTER_0F(0xb7): case AFTER_0F(0xbe): case AFTER_0F(0xbf): // movzx, movsx
    case AFTER_0F(0xb0): case AFTER_0F(0xb1): case AFTER_0F(0xc0): case AFTER_0F(0xc1): // cmpxchg, xadd
        return is_legacy ? LOAD : NO_MOVE;
    case 0x88: case 0x89:
        return STORE;
    case 0x50 ... 0x57:
        return PUSH;
    case 0x86: case 0x87:
        return EXCHANGE;
    case 0xaa: case 0xab:
        return STORE_STRING;
    // movups, movaps, movd, movq, movdqa, movntps, movntdq, and their forms with other prefixes
    case AFTER_0F(0x10): case AFTER_0F(0x11): case AFTER_0F(0x28): case AFTER_0F(0x29):
    case AFTER_0F(0x6e): case AFTER_0F(0x7e): case AFTER_0F(0xd6):
    case AFTER_0F(0x6f): case AFTER_0F(0x7f): case AFTER_0F(0x2b): case AFTER_0F(0xe7):
        return VECTOR_MOVE;
    default:
        return NO_MOVE;
    }
    // clang-format on
}

// The first in a list that is of this kind, has at least that many bytes, and is no part of rsp.
static xtrace_reg first_of(const xtrace_reg *list, unsigned count, enum xtrace_register_kind kind,
                           uint32_t size)
{
    for (unsigned i = 0; i < count; i++) {
        const struct xtrace_register *about = xtrace_register(list[i]);

        if (about->kind == kind && about->size >= size && about->family != REGISTER_RSP)
            return list[i];
    }
    return XTRACE_REG_NONE;
}

xtrace_reg move_loads(const struct xtrace_op *op)
{
    if (op->memory_count != 1 || !op->memory->read)
        return XTRACE_REG_NONE;

    struct encoding encoding = encoding_read(op->bytes, op->length);
    enum move_class move = move_of(&encoding);
    if (move != LOAD && move != EXCHANGE && move != VECTOR_MOVE)
        return XTRACE_REG_NONE;
    return first_of(op->writes, op->write_count,
                    move == VECTOR_MOVE ? XTRACE_REGISTER_VECTOR : XTRACE_REGISTER_GENERAL,
                    op->memory->size);
}

// The number in the reg field of its ModRM byte, with the bits that REX or EVEX adds.
static unsigned reg_field(const struct xtrace_op *op, const struct encoding *encoding)
{
    unsigned number = op->bytes[encoding->modrm_offset] >> 3 & 7;
    uint8_t inverted = op_opcode(op)[1];

    if (encoding->scheme == SCHEME_EVEX)
        return number | (inverted & 0x80 ? 0 : 8) | (inverted & 0x10 ? 0 : 16);
    return number | (encoding->prefixes.rex & REX_R ? 8 : 0);
}

xtrace_reg move_stores(const struct xtrace_op *op)
{
    if (op->memory_count != 1 || !op->memory->written)
        return XTRACE_REG_NONE;

    struct encoding encoding = encoding_read(op->bytes, op->length);
    if (op_has_lanes(op))
        return REGISTER_ZMM0 + reg_field(op, &encoding);
    switch (move_of(&encoding)) {
    case STORE:
    case EXCHANGE: {
        unsigned number = reg_field(op, &encoding);
        bool is_high_byte = op->memory->size == 1 && !encoding.prefixes.rex && number >= 4;

        return is_high_byte ? REGISTER_AH + number - 4 : REGISTER_RAX + number;
    }
    case PUSH:
        return REGISTER_RAX + (encoding.opcode & 7) + (encoding.prefixes.rex & REX_B ? 8 : 0);
    case STORE_STRING:
        return REGISTER_RAX;
    case VECTOR_MOVE:
        return first_of(op->reads, op->read_count, XTRACE_REGISTER_VECTOR, op->memory->size);
    default:
        return XTRACE_REG_NONE;
    }
}

xtrace_reg move_copies(const struct xtrace_op *op)
{
    if (op->memory_count || op->read_count != 1 || op->write_count != 1 ||
        (*op_opcode(op) | 2) != 0x8b)
        return XTRACE_REG_NONE;
    return xtrace_register(op->reads[0])->size >= sizeof(uint32_t) ? op->reads[0] : XTRACE_REG_NONE;
}

bool move_sets(const struct xtrace_op *op, uint64_t *constant)
{
    uint8_t opcode = *op_opcode(op);
    bool has_modrm = (opcode | 1) == 0xc7;

    if ((!has_modrm && (opcode & 0xf0) != 0xb0) || op->memory_count + op->write_count != 1 ||
        strncmp(op->mnemonic, "mov", 3) != 0)
        return false;

    unsigned size = op->memory_count ? op->memory->size : xtrace_register(op->writes[0])->size;
    bool is_extended = has_modrm && size == sizeof(uint64_t);
    size = is_extended ? sizeof(int32_t) : size;
    *constant = 0;
    memcpy(constant, op->bytes + op->length - size, size);
    if (is_extended)
        *constant = (int32_t)*constant;
    return true;
}

bool move_is_near_branch(const struct xtrace_op *op)
{
    const uint8_t *opcode = op_opcode(op);

    if (!op_transfers_control(op) ||
        (op->memory_count && op->memory[op->memory_count - 1].size != sizeof(uint64_t)))
        return false;
    if (opcode[0] == 0xff)
        return (opcode[1] >> 3 & 7) == 2 || (opcode[1] >> 3 & 7) == 4;
    if (op->branch == XTRACE_RETURN)
        return (opcode[0] | 1) == 0xc3;
    // A `loop` with 32-bit addresses writes ecx, and xbegin writes eax.
    return !op_writes(op, register_of_size(REGISTER_RCX, 4)) && !op_writes(op, REGISTER_EAX);
}

unsigned move_x87_pops(const struct xtrace_op *op)
{
    return patterns_match("fadd*p fsub*p fmulp fdiv*p fstp* fyl2x* fpatan", op->mnemonic);
}
