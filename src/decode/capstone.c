#include "decode/capstone.h"

// By the path that pkg-config gives: <capstone/capstone.h> may find another version's.
#include <capstone.h>
#include <string.h>

#include "decode/registers.h"
#include "util/alloc.h"

struct capstone {
    csh handle;
    cs_insn *insn; // every instruction is decoded into it; NULL if Capstone was built without x86
    xtrace_reg registers[X86_REG_ENDING]; // ours, for those that have come up
};

static struct capstone *capstone_open(void)
{
    struct capstone *capstone = xcalloc(1, sizeof *capstone);

    if (cs_open(CS_ARCH_X86, CS_MODE_64, &capstone->handle) == CS_ERR_OK) {
        cs_option(capstone->handle, CS_OPT_DETAIL, CS_OPT_ON);
        capstone->insn = must_have(cs_malloc(capstone->handle));
    }
    return capstone;
}

void capstone_close(struct capstone *capstone)
{
    if (capstone && capstone->insn) {
        cs_free(capstone->insn, 1);
        cs_close(&capstone->handle);
    }
    free(capstone);
}

static xtrace_reg convert_register(struct capstone *capstone, x86_reg reg)
{
    if (reg >= X86_REG_ST0 && reg <= X86_REG_ST7)
        return REGISTER_ST0 + (reg - X86_REG_ST0);
    if (reg == X86_REG_EIP)
        return REGISTER_RIP;
    if (reg != X86_REG_INVALID && !capstone->registers[reg])
        capstone->registers[reg] = register_named(cs_reg_name(capstone->handle, reg));
    return capstone->registers[reg];
}

static bool convert_operand(struct capstone *capstone, const cs_x86_op *from,
                            const struct prefixes *prefixes, struct operand *to)
{
    to->size = from->size;
    switch (from->type) {
    case X86_OP_REG:
        to->kind = OPERAND_REGISTER;
        to->reg = convert_register(capstone, from->reg);
        if (to->reg)
            to->size = xtrace_register(to->reg)->size;
        return to->reg;
    case X86_OP_MEM:
        to->kind = OPERAND_MEMORY;
        to->memory = (struct xtrace_memory_operand){
            .segment = prefixes->segment,
            .base = convert_register(capstone, from->mem.base),
            .index = convert_register(capstone, from->mem.index),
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

bool capstone_parse(struct decoder *decoder, const uint8_t *bytes, size_t size,
                    struct parsed *parsed)
{
    if (!decoder->capstone)
        decoder->capstone = capstone_open();

    struct capstone *capstone = decoder->capstone;
    cs_insn *insn = capstone->insn;
    uint64_t address = 0;

    parsed->bytes = bytes;
    if (!insn || !cs_disasm_iter(capstone->handle, &bytes, &size, &address, insn))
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
        if (!convert_operand(capstone, &detail->operands[i], &parsed->encoding.prefixes,
                             &parsed->operands[i]))
            return false;
    return true;
}

void capstone_version(int *major, int *minor)
{
    cs_version(major, minor);
}
