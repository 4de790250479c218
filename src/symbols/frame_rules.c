#include "symbols/frame_rules.h"

#include <dwarf.h>
#include <stdlib.h>

enum { MOST_VALUES = 16 };

// A DWARF expression under way. Only the operations that unwind tables use are known.
struct rule_machine {
    const struct frame_registers *registers;
    const struct memory *memory;
    uint64_t frame_address; // the CFA: rsp before the call
    uint64_t values[MOST_VALUES];
    size_t count;
};

static bool push(struct rule_machine *machine, uint64_t value)
{
    if (machine->count == MOST_VALUES)
        return false;
    machine->values[machine->count++] = value;
    return true;
}

static bool push_register(struct rule_machine *machine, uint64_t number, uint64_t offset)
{
    return number < FRAME_REGISTERS && push(machine, machine->registers->values[number] + offset);
}

static bool combine(uint8_t operation, uint64_t *left, uint64_t right)
{
    if (operation == DW_OP_plus)
        *left += right;
    else if (operation == DW_OP_minus)
        *left -= right;
    else if (operation == DW_OP_mul)
        *left *= right;
    else if (operation == DW_OP_and)
        *left &= right;
    else if (operation == DW_OP_shl)
        *left <<= right % 64;
    else if (operation == DW_OP_ge)
        *left = (int64_t)*left >= (int64_t)right;
    else
        return false;
    return true;
}

static bool operate(struct rule_machine *machine, const Dwarf_Op *op)
{
    uint64_t *top = machine->count ? &machine->values[machine->count - 1] : NULL;

    if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
        return push(machine, op->atom - DW_OP_lit0);
    if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
        return push(machine, op->number);
    if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
        return push_register(machine, op->atom - DW_OP_breg0, op->number);
    if (op->atom == DW_OP_bregx || op->atom == DW_OP_regx)
        return push_register(machine, op->number, op->atom == DW_OP_bregx ? op->number2 : 0);
    if (op->atom == DW_OP_call_frame_cfa)
        return push(machine, machine->frame_address);
    if (!top || op->atom == DW_OP_stack_value)
        return top;
    if (op->atom == DW_OP_deref)
        return memory_read(machine->memory, *top, top, sizeof *top);
    if (op->atom == DW_OP_plus_uconst)
        return combine(DW_OP_plus, top, op->number);
    return --machine->count && combine(op->atom, top - 1, *top);
}

static bool evaluate(struct rule_machine *machine, const Dwarf_Op *ops, size_t count,
                     uint64_t *result)
{
    machine->count = 0;
    for (size_t i = 0; i < count; i++) {
        if (!operate(machine, &ops[i]))
            return false;
    }
    if (machine->count)
        *result = machine->values[machine->count - 1];
    return machine->count;
}

// A register that has no rule keeps its value, and then the result is UNWOUND_ALL.
static enum unwinding restore(struct rule_machine *machine, Dwarf_Frame *frame, int number,
                              uint64_t *value)
{
    Dwarf_Op room[3], *ops;
    size_t count;

    if (dwarf_frame_register(frame, number, room, &ops, &count) != 0)
        return UNWIND_FAILED;
    if (!count)
        return UNWOUND_ALL;

    bool is_in_memory =
        ops[count - 1].atom != DW_OP_stack_value && ops[count - 1].atom != DW_OP_regx;
    if (!evaluate(machine, ops, count, value) ||
        (is_in_memory && !memory_read(machine->memory, *value, value, sizeof *value)))
        return UNWIND_FAILED;
    return UNWOUND_CALL;
}

static enum unwinding apply(Dwarf_Frame *frame, struct frame_registers *registers,
                            const struct memory *memory)
{
    const struct frame_registers inner = *registers;
    struct rule_machine machine = {&inner, .memory = memory};
    bool is_signal = false;
    Dwarf_Op *ops;
    size_t count;

    if (dwarf_frame_info(frame, NULL, NULL, &is_signal) != FRAME_RIP ||
        dwarf_frame_cfa(frame, &ops, &count) != 0 ||
        !evaluate(&machine, ops, count, &machine.frame_address))
        return UNWIND_FAILED;
    for (int number = 0; number < FRAME_RIP; number++)
        restore(&machine, frame, number, &registers->values[number]);
    registers->values[FRAME_RSP] = machine.frame_address;

    enum unwinding result = restore(&machine, frame, FRAME_RIP, &registers->values[FRAME_RIP]);
    if (result != UNWOUND_CALL)
        return result;
    return !registers->values[FRAME_RIP] ? UNWOUND_ALL : is_signal ? UNWOUND_SIGNAL : UNWOUND_CALL;
}

enum unwinding frame_rules_apply(Dwarf_CFI *table, uint64_t address,
                                 struct frame_registers *registers, const struct memory *memory)
{
    Dwarf_Frame *frame;

    if (!table || dwarf_cfi_addrframe(table, address, &frame) != 0)
        return UNWIND_FAILED;

    enum unwinding result = apply(frame, registers, memory);
    free(frame);
    return result;
}
