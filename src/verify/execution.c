#include "verify/execution.h"

#include <assert.h>

#include "decode/op.h"
#include "decode/patterns.h"
#include "decode/registers.h"

enum {
    SMALLEST_PAGE = 4096,
    EVEX = 0x62,
};

// The window stays within the access's own pages, since their neighbours may be unmapped.
static void add_touch(struct execution *execution, unsigned operand, unsigned lane)
{
    const struct xtrace_memory_operand *memory = &execution->op->memory[operand];
    uint64_t address =
        evaluate_address(execution->op, operand, lane, &execution->machine[BEFORE].cpu);
    uint64_t below = address % SMALLEST_PAGE, above = -(address + memory->size) % SMALLEST_PAGE;

    assert(execution->touch_count < MAX_TOUCHES && memory->size <= MAX_ACCESS);
    below = below < ACCESS_MARGIN ? below : ACCESS_MARGIN;
    above = above < ACCESS_MARGIN ? above : ACCESS_MARGIN;

    struct touch *touch = &execution->touches[execution->touch_count++];
    touch->operand = memory;
    touch->lane = lane;
    touch->address = address;
    touch->window_start = address - below;
    touch->window_size = below + memory->size + above;
    touch->readable[BEFORE] = touch->readable[AFTER] = false;
}

void execution_predict(struct execution *execution)
{
    const struct xtrace_op *op = execution->op;
    const struct cpu_state *cpu = &execution->machine[BEFORE].cpu;

    execution->touch_count = 0;
    if (op->repeats && !evaluate_rounds_left(op, cpu))
        return;
    for (unsigned operand = 0; operand < op->memory_count; operand++) {
        if (op->memory[operand].prefetch)
            continue;
        for (uint32_t lanes = op->memory[operand].lanes ? evaluate_active_lanes(op, cpu) : 1; lanes;
             lanes &= lanes - 1)
            add_touch(execution, operand, __builtin_ctz(lanes));
    }
}

uint64_t execution_rounds(const struct execution *execution)
{
    const struct xtrace_op *op = execution->op;

    if (!op->repeats)
        return 1;
    return evaluate_rounds_left(op, &execution->machine[BEFORE].cpu) -
           evaluate_rounds_left(op, &execution->machine[AFTER].cpu);
}

const uint8_t *touch_bytes(const struct touch *touch, enum moment moment)
{
    return touch->readable[moment] ? touch->window[moment] + (touch->address - touch->window_start)
                                   : NULL;
}

unsigned machine_x87_top(const struct machine *machine)
{
    return machine->x87.swd >> 11 & 7;
}

const uint8_t *machine_x87_register(const struct machine *machine, unsigned physical)
{
    return (const uint8_t *)machine->x87.st_space +
           16 * ((physical - machine_x87_top(machine)) % 8);
}

const uint8_t *machine_register(const struct machine *machine, xtrace_reg reg)
{
    const struct xtrace_register *about = xtrace_register(reg);

    switch (about->kind) {
    case XTRACE_REGISTER_GENERAL:
        return (const uint8_t *)&machine->cpu.general[about->family - REGISTER_RAX] +
               (reg >= REGISTER_AH);
    case XTRACE_REGISTER_VECTOR:
        return machine->vectors.zmm[about->family - REGISTER_ZMM0];
    case XTRACE_REGISTER_MASK:
        return (const uint8_t *)&machine->vectors.k[reg - REGISTER_K0];
    default:
        return reg >= REGISTER_MM0 && reg < REGISTER_MM0 + 8
                   ? machine_x87_register(machine, reg - REGISTER_MM0)
                   : NULL;
    }
}

bool op_is_far(const struct xtrace_op *op)
{
    const uint8_t *opcode = op_opcode(op);

    if (opcode[0] == 0xff)
        return (opcode[1] >> 3 & 7) == 3 || (opcode[1] >> 3 & 7) == 5;
    return opcode[0] == 0xca || opcode[0] == 0xcb || opcode[0] == 0xcf;
}

static bool has_kind(const xtrace_reg *list, unsigned count, enum xtrace_register_kind kind)
{
    while (count--) {
        if (xtrace_register(list[count])->kind == kind)
            return true;
    }
    return false;
}

bool op_uses_kind(const struct xtrace_op *op, enum xtrace_register_kind kind)
{
    return has_kind(op->reads, op->read_count, kind) || has_kind(op->writes, op->write_count, kind);
}

bool op_has_mask_operand(const struct xtrace_op *op)
{
    if (op_has_lanes(op))
        return false; // only the active lanes are accesses
    if (*op_opcode(op) == EVEX)
        return has_kind(op->reads, op->read_count, XTRACE_REGISTER_MASK);
    return patterns_match("*maskmov*", op->mnemonic);
}
