#include "decode/capstone.h"

// By the path that pkg-config gives: <capstone/capstone.h> may find another version's.
#include <capstone.h>
#include <string.h>

#include "decode/registers.h"
#include "util/alloc.h"

static csh handle;

// The buffer that every instruction is decoded into. NULL if this Capstone was built without x86.
static cs_insn *open_once(void)
{
    static cs_insn *insn;

    if (!insn && cs_open(CS_ARCH_X86, CS_MODE_64, &handle) == CS_ERR_OK) {
        cs_option(handle, CS_OPT_DETAIL, CS_OPT_ON);
        insn = must_have(cs_malloc(handle));
    }
    return insn;
}

static xtrace_reg convert_register(x86_reg reg)
{
    static xtrace_reg known[X86_REG_ENDING];

    if (reg >= X86_REG_ST0 && reg <= X86_REG_ST7)
        return REGISTER_ST0 + (reg - X86_REG_ST0);
    if (reg == X86_REG_EIP)
        return REGISTER_RIP;
    if (reg != X86_REG_INVALID && !known[reg])
        known[reg] = register_named(cs_reg_name(handle, reg));
    return known[reg];
}

static bool convert_operand(const cs_x86_op *from, const struct prefixes *prefixes,
                            struct operand *to)
{
    to->size = from->size;
    switch (from->type) {
    case X86_OP_REG:
        to->kind = OPERAND_REGISTER;
        to->reg = convert_register(from->reg);
        if (to->reg)
            to->size = xtrace_register(to->reg)->size;
        return to->reg;
    case X86_OP_MEM:
        to->kind = OPERAND_MEMORY;
        to->memory = (struct xtrace_memory_operand){
            .segment = prefixes->segment,
            .base = convert_register(from->mem.base),
            .index = convert_register(from->mem.index),
            .scale = from->mem.scale,
            .displacement = from->mem.disp,
            .address_size = prefixes->address_size,
        };
        return true;
    case X86_OP_IMM:
        to->kind = OPERAND_IMMEDIATE;
        to->immediate = from->imm;
        return true;
    default:
        return false;
    }
}

bool capstone_parse(const uint8_t *bytes, size_t size, struct parsed *parsed)
{
    cs_insn *insn = open_once();
    uint64_t address = 0;

    parsed->bytes = bytes;
    if (!insn || !cs_disasm_iter(handle, &bytes, &size, &address, insn))
        return false;

    // Prefixes with nothing after them pass for an instruction.
    if (prefixes_read(parsed->bytes, insn->size).length == insn->size)
        return false;

    const cs_x86 *detail = &insn->detail->x86;
    const char *after_prefixes = strrchr(insn->mnemonic, ' ');

    _Static_assert(sizeof(insn->mnemonic) <= MNEMONIC_SIZE, "a mnemonic must fit");
    stpncpy(parsed->mnemonic, after_prefixes ? after_prefixes + 1 : insn->mnemonic, MNEMONIC_SIZE);
    parsed->length = insn->size;
    parsed->encoding = encoding_read(parsed->bytes, parsed->length);
    parsed->operand_count = detail->op_count;
    for (unsigned i = 0; i < detail->op_count; i++)
        if (!convert_operand(&detail->operands[i], &parsed->encoding.prefixes,
                             &parsed->operands[i]))
            return false;
    return true;
}

void capstone_version(int *major, int *minor)
{
    cs_version(major, minor);
}
