#include "decode/evaluate.h"

#include <string.h>

#include "decode/masks.h"
#include "decode/op.h"
#include "decode/prefixes.h"
#include "decode/registers.h"

enum {
    CARRY = 1 << 0,
    PARITY = 1 << 2,
    ZERO = 1 << 6,
    SIGN = 1 << 7,
    OVERFLOW = 1 << 11,
};

static uint64_t low_bytes(uint64_t value, unsigned size)
{
    return size < 8 ? value & ((UINT64_C(1) << 8 * size) - 1) : value;
}

static int64_t sign_extended(uint64_t value, unsigned size)
{
    unsigned spare_bits = 64 - 8 * size;

    return (int64_t)(value << spare_bits) >> spare_bits;
}

// The value of a general register other than ah, ch, dh and bh, which no address uses.
static uint64_t general_value(xtrace_reg reg, const struct cpu_state *cpu)
{
    const struct xtrace_register *about = xtrace_register(reg);

    return about ? low_bytes(cpu->general[about->family - REGISTER_RAX], about->size) : 0;
}

static int64_t lane_value(xtrace_reg vector, unsigned lane, size_t size,
                          const struct cpu_state *cpu)
{
    const uint8_t *bytes = cpu->vectors->zmm[register_vector_number(vector)];
    uint64_t value = 0;

    memcpy(&value, bytes + lane * size, size);
    return sign_extended(value, size);
}

// `code` is the low four bits of a jcc's opcode. Odd codes negate the one before.
static bool condition_holds(unsigned code, uint64_t flags)
{
    bool less = !(flags & SIGN) != !(flags & OVERFLOW);
    const bool holds[] = {
        flags & OVERFLOW, flags & CARRY,  flags & ZERO, flags & (CARRY | ZERO),
        flags & SIGN,     flags & PARITY, less,         less || (flags & ZERO),
    };

    return holds[code / 2] != code % 2;
}

bool evaluate_taken(const struct xtrace_op *op, const struct cpu_state *cpu)
{
    if (!op->conditional)
        return op_transfers_control(op);

    const uint8_t *opcode = op_opcode(op);

    switch (opcode[0]) {
    case 0x0f:
        return condition_holds(opcode[1] & 0xf, cpu->rflags);
    case 0x70 ... 0x7f:
        return condition_holds(opcode[0] & 0xf, cpu->rflags);
    case 0xe0: // loopne
        return evaluate_rounds_left(op, cpu) != 1 && !(cpu->rflags & ZERO);
    case 0xe1: // loope
        return evaluate_rounds_left(op, cpu) != 1 && (cpu->rflags & ZERO);
    case 0xe2: // loop
        return evaluate_rounds_left(op, cpu) != 1;
    case 0xe3: // jrcxz
        return evaluate_rounds_left(op, cpu) == 0;
    default: // xbegin falls through; only a later abort leads to its target
        return false;
    }
}

uint64_t evaluate_rounds_left(const struct xtrace_op *op, const struct cpu_state *cpu)
{
    return low_bytes(general_value(REGISTER_RCX, cpu),
                     prefixes_read(op->bytes, op->length).address_size);
}

uint64_t evaluate_active_lanes(const struct xtrace_op *op, const struct cpu_state *cpu)
{
    if (!op_is_masked(op) && !op_has_lanes(op))
        return 0;

    xtrace_reg mask = op_is_masked(op) ? op->mask.reg : op->memory->mask;
    unsigned lanes = op_is_masked(op) ? op->mask.lanes : op->memory->lanes;
    if (register_is_mask(mask))
        return cpu->vectors->k[mask - REGISTER_K0] & low_lanes(lanes);

    const uint8_t *bytes = xtrace_register(mask)->kind == XTRACE_REGISTER_VECTOR
                               ? cpu->vectors->zmm[register_vector_number(mask)]
                               : (const uint8_t *)&cpu->vectors->mm[mask - REGISTER_MM0];
    size_t size = op_is_masked(op) ? mask_access_size(op) : op->memory->size;
    uint64_t active = 0;
    for (size_t lane = 0; lane < lanes; lane++)
        active |= (uint64_t)(bytes[(lane + 1) * size - 1] >> 7) << lane;
    return active;
}

uint64_t evaluate_address(const struct xtrace_op *op, unsigned operand, unsigned lane,
                          const struct cpu_state *cpu)
{
    const struct xtrace_memory_operand *memory = &op->memory[operand];
    uint64_t base =
        memory->base == REGISTER_RIP ? cpu->rip + op->length : general_value(memory->base, cpu);
    uint64_t index = memory->lanes
                         ? (uint64_t)lane_value(memory->index, lane, memory->index_size, cpu)
                         : general_value(memory->index, cpu);
    uint64_t address = base + index * memory->scale + memory->displacement;

    if (memory->bit_offset) {
        int64_t bit = sign_extended(general_value(memory->bit_offset, cpu), memory->size);

        address += (uint64_t)(bit >> 3) & ~(uint64_t)(memory->size - 1);
    }
    address = low_bytes(address, memory->address_size);
    if (memory->segment)
        address += memory->segment == REGISTER_FS ? cpu->fs_base : cpu->gs_base;
    return address;
}
