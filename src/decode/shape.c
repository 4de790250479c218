#include "decode/shape.h"

#include "decode/full.h"

enum {
    INC_FLAGS = ZYDIS_CPUFLAG_OF | ZYDIS_CPUFLAG_SF | ZYDIS_CPUFLAG_ZF | ZYDIS_CPUFLAG_AF |
                ZYDIS_CPUFLAG_PF,
};

static bool is_register(const ZydisDecodedOperand *operand, ZydisRegister reg)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER && operand->reg.value == reg;
}

static enum shape_kind kind_of_branch(const struct decoded *decoded)
{
    const ZydisDecodedInstruction *insn = &decoded->insn;
    bool direct = insn->raw.imm[0].is_relative;

    if (insn->meta.branch_type == ZYDIS_BRANCH_TYPE_FAR)
        return SHAPE_OTHER;
    switch (insn->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return direct ? SHAPE_JUMP : SHAPE_INDIRECT_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return direct ? SHAPE_CALL : SHAPE_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_RET:
        return SHAPE_RETURN;
    default:
        return (insn->opcode & 0xfc) == 0xe0 ? SHAPE_LOOP : SHAPE_CONDITIONAL;
    }
}

static enum shape_kind kind_of_interrupt(uint64_t vector)
{
    if (vector == 0x80)
        return SHAPE_SYSCALL_32;
    return vector == 3 ? SHAPE_TRAP : SHAPE_OTHER;
}

static enum shape_kind kind_of(const struct decoded *decoded)
{
    const ZydisDecodedInstruction *insn = &decoded->insn;

    switch (insn->mnemonic) {
    case ZYDIS_MNEMONIC_SYSCALL:
        return SHAPE_SYSCALL;
    case ZYDIS_MNEMONIC_INT:
        return kind_of_interrupt(insn->raw.imm[0].value.u);
    case ZYDIS_MNEMONIC_INT1:
    case ZYDIS_MNEMONIC_INT3:
        return SHAPE_TRAP;
    case ZYDIS_MNEMONIC_PUSHF:
    case ZYDIS_MNEMONIC_PUSHFQ:
        return SHAPE_PUSH_FLAGS;
    case ZYDIS_MNEMONIC_POPF:
    case ZYDIS_MNEMONIC_POPFQ:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
        return SHAPE_POP_FLAGS;
    case ZYDIS_MNEMONIC_XBEGIN:
    case ZYDIS_MNEMONIC_XABORT:
    case ZYDIS_MNEMONIC_XEND:
        return SHAPE_OTHER;
    case ZYDIS_MNEMONIC_MOV:
        return is_register(&decoded->operands[0], ZYDIS_REGISTER_SS) ? SHAPE_LOAD_SS : SHAPE_PLAIN;
    default:
        break;
    }
    if (insn->meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
        return kind_of_branch(decoded);
    if (insn->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE))
        return insn->meta.category == ZYDIS_CATEGORY_STRINGOP ? SHAPE_REPEAT : SHAPE_OTHER;
    for (unsigned i = 0; i < insn->operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];

        if (is_register(operand, ZYDIS_REGISTER_RIP))
            return SHAPE_OTHER;
        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY &&
            operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
            return SHAPE_GATHER;
    }
    return SHAPE_PLAIN;
}

static uint16_t general_bit(ZydisRegister reg)
{
    ZydisRegister widest = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);

    if (widest < ZYDIS_REGISTER_RAX || widest > ZYDIS_REGISTER_R15)
        return 0;
    return 1U << (widest - ZYDIS_REGISTER_RAX);
}

static void note_register(struct shape *shape, const ZydisDecodedOperand *operand)
{
    ZydisRegister reg = operand->reg.value;
    bool written = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;

    shape->used |= general_bit(reg);
    shape->written |= written ? general_bit(reg) : 0;
    shape->uses_gs |= reg == ZYDIS_REGISTER_GS && written;
    shape->pinned |= reg == ZYDIS_REGISTER_FS && written;
}

static void note_memory(struct shape *shape, const struct decoded *decoded,
                        const ZydisDecodedOperand *operand)
{
    // A nop's operand is only padding.
    if (decoded->insn.mnemonic == ZYDIS_MNEMONIC_NOP)
        return;
    shape->used |= general_bit(operand->mem.base) | general_bit(operand->mem.index);
    shape->rip_relative |=
        operand->mem.base == ZYDIS_REGISTER_RIP || operand->mem.base == ZYDIS_REGISTER_EIP;
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN && decoded->insn.mnemonic == ZYDIS_MNEMONIC_LEA)
        return;
    shape->may_fault = true;
    shape->may_change_code |= (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) != 0;
    // Zydis lists the pointers of `movs` as written, but not those of `cmps`, `scas`, `ins` or
    // `outs`.
    if (decoded->insn.meta.category == ZYDIS_CATEGORY_STRINGOP ||
        decoded->insn.meta.category == ZYDIS_CATEGORY_IOSTRINGOP)
        shape->written |= general_bit(operand->mem.base);
    shape->uses_fs |= operand->mem.segment == ZYDIS_REGISTER_FS;
}

// Whether only a memory operand could make it fault.
static bool is_harmless(const ZydisDecodedInstruction *insn)
{
    switch (insn->meta.category) {
    case ZYDIS_CATEGORY_BINARY:
        return insn->mnemonic != ZYDIS_MNEMONIC_DIV && insn->mnemonic != ZYDIS_MNEMONIC_IDIV;
    case ZYDIS_CATEGORY_DATAXFER:
        return insn->meta.isa_ext == ZYDIS_ISA_EXT_LONGMODE ||
               (insn->meta.isa_ext == ZYDIS_ISA_EXT_BASE && insn->opcode != 0x8e &&
                !(insn->attributes & ZYDIS_ATTRIB_IS_PRIVILEGED));
    case ZYDIS_CATEGORY_LOGICAL:
    case ZYDIS_CATEGORY_SHIFT:
    case ZYDIS_CATEGORY_CONVERT:
        return insn->meta.isa_ext == ZYDIS_ISA_EXT_BASE ||
               insn->meta.isa_ext == ZYDIS_ISA_EXT_LONGMODE;
    default:
        return insn->mnemonic == ZYDIS_MNEMONIC_NOP || insn->mnemonic == ZYDIS_MNEMONIC_LEA ||
               insn->mnemonic == ZYDIS_MNEMONIC_ENDBR64 || insn->mnemonic == ZYDIS_MNEMONIC_JMP;
    }
}

// The manuals leave AF undefined after a logic instruction. Every CPU that we know clears it, but
// one could as well keep it, so this asks the one at hand.
static bool logic_clears_auxiliary_flag(void)
{
    uint8_t kept = 0;

    __asm__(".irp logic, and, or, xor, test\n"
            "mov $0x0f, %%al\n"
            "inc %%al\n" // sets AF
            "\\logic %%al, %%al\n"
            "lahf\n"
            "or %%ah, %0\n"
            ".endr"
            : "+Q"(kept)
            :
            : "rax", "cc");
    return !(kept & ZYDIS_CPUFLAG_AF);
}

// Others leave some flag undefined, which may mean unchanged, or touch none when a count is 0.
static bool replaces_flags(const ZydisDecodedInstruction *insn)
{
    switch (insn->mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
        return true;
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_TEST:
        return logic_clears_auxiliary_flag();
    default:
        return false;
    }
}

static bool has_hidden_say_in_code(const ZydisDecodedInstruction *insn)
{
    switch (insn->mnemonic) {
    // Zydis does not always list what these write.
    case ZYDIS_MNEMONIC_CLZERO:
    case ZYDIS_MNEMONIC_MOVDIR64B:
    // The manuals have a thread run one of these before code that another has changed.
    case ZYDIS_MNEMONIC_CPUID:
    case ZYDIS_MNEMONIC_SERIALIZE:
        return true;
    default:
        return false;
    }
}

static bool names_mask(const ZydisDecodedInstruction *insn)
{
    if (insn->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX)
        return insn->raw.evex.aaa;
    return insn->opcode_map != ZYDIS_OPCODE_MAP_DEFAULT &&
           strstr(ZydisMnemonicGetString(insn->mnemonic), "maskmov");
}

static uint8_t rex_bits(const ZydisDecodedInstruction *insn)
{
    switch (insn->encoding) {
    case ZYDIS_INSTRUCTION_ENCODING_VEX:
        return insn->raw.vex.W << 3 | !insn->raw.vex.R << 2 | !insn->raw.vex.X << 1 |
               !insn->raw.vex.B;
    case ZYDIS_INSTRUCTION_ENCODING_EVEX:
        return insn->raw.evex.W << 3 | !insn->raw.evex.R << 2 | !insn->raw.evex.X << 1 |
               !insn->raw.evex.B;
    case ZYDIS_INSTRUCTION_ENCODING_XOP:
        return insn->raw.xop.W << 3 | !insn->raw.xop.R << 2 | !insn->raw.xop.X << 1 |
               !insn->raw.xop.B;
    default:
        return insn->raw.rex.W << 3 | insn->raw.rex.R << 2 | insn->raw.rex.X << 1 | insn->raw.rex.B;
    }
}

static bool has_prefix(const ZydisDecodedInstruction *insn, uint8_t prefix)
{
    for (unsigned i = 0; i < insn->raw.prefix_count; i++) {
        if (insn->raw.prefixes[i].value == prefix)
            return true;
    }
    return false;
}

static bool is_pinned(const struct shape *shape, const ZydisDecodedInstruction *insn)
{
    switch (shape->kind) {
    case SHAPE_PLAIN:
    case SHAPE_PUSH_FLAGS:
        // To read the mask of maskmovq would switch the x87 unit to MMX ahead of the program.
        return insn->mnemonic == ZYDIS_MNEMONIC_WRFSBASE ||
               insn->mnemonic == ZYDIS_MNEMONIC_MASKMOVQ ||
               (shape->rip_relative && shape->short_addresses);
    case SHAPE_JUMP:
    case SHAPE_CONDITIONAL:
    case SHAPE_LOOP:
    case SHAPE_CALL:
    case SHAPE_INDIRECT_JUMP:
    case SHAPE_INDIRECT_CALL:
    case SHAPE_RETURN:
        // Intel and AMD disagree on what a 16-bit branch does.
        return (has_prefix(insn, 0x66) && !insn->raw.rex.W) ||
               (shape->rip_relative && shape->short_addresses);
    case SHAPE_REPEAT:
        return shape->short_addresses;
    case SHAPE_GATHER:
        // A prefetch leaves its mask as it is, which so tells nothing of the lanes that are done.
        return insn->encoding == ZYDIS_INSTRUCTION_ENCODING_MVEX ||
               insn->meta.isa_set == ZYDIS_ISA_SET_AVX512PF_512;
    case SHAPE_SYSCALL:
        return insn->length != 2;
    default:
        return true;
    }
}

static uint16_t replaced_register(const struct decoded *decoded)
{
    const ZydisDecodedOperand *to = &decoded->operands[0], *from = &decoded->operands[1];
    ZydisMnemonic mnemonic = decoded->insn.mnemonic;
    uint16_t sources = from->type == ZYDIS_OPERAND_TYPE_REGISTER ? general_bit(from->reg.value) : 0;

    if ((mnemonic != ZYDIS_MNEMONIC_MOV && mnemonic != ZYDIS_MNEMONIC_MOVZX &&
         mnemonic != ZYDIS_MNEMONIC_MOVSX && mnemonic != ZYDIS_MNEMONIC_MOVSXD &&
         mnemonic != ZYDIS_MNEMONIC_LEA) ||
        to->type != ZYDIS_OPERAND_TYPE_REGISTER || to->size < 32)
        return 0;
    if (from->type == ZYDIS_OPERAND_TYPE_MEMORY)
        sources = general_bit(from->mem.base) | general_bit(from->mem.index);
    return general_bit(to->reg.value) & ~sources;
}

// An immediate can name a comparison, a vector or an opcode, and EVEX scales its displacements.
static bool has_plain_tail(const struct shape *shape, const ZydisDecodedInstruction *insn)
{
    bool is_basic = insn->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY;

    if (insn->raw.disp.size == 64 || (insn->raw.disp.size && !shape->modrm_at) ||
        (!is_basic && insn->encoding != ZYDIS_INSTRUCTION_ENCODING_VEX))
        return false;
    if (insn->raw.imm[0].is_relative)
        return insn->raw.imm[0].size != 16;
    if (insn->raw.imm[0].size)
        return is_basic && insn->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT &&
               shape->kind == SHAPE_PLAIN && insn->mnemonic != ZYDIS_MNEMONIC_ENTER;
    return insn->mnemonic != ZYDIS_MNEMONIC_MOVDIR64B && insn->mnemonic != ZYDIS_MNEMONIC_ENQCMD &&
           insn->mnemonic != ZYDIS_MNEMONIC_ENQCMDS;
}

static void find_tail(struct shape *shape, const ZydisDecodedInstruction *insn)
{
    const ZydisDecodedInstructionRaw *raw = &insn->raw;

    shape->displaces_operand = raw->disp.size;
    if (raw->imm[0].is_relative && raw->imm[0].size != 16) {
        shape->displacement_at = raw->imm[0].offset;
        shape->displacement_size = raw->imm[0].size / 8;
    } else if (raw->disp.size && shape->modrm_at) {
        shape->displacement_at = raw->disp.offset;
        shape->displacement_size = raw->disp.size / 8;
    }
    shape->head = insn->length;
    if (has_plain_tail(shape, insn))
        shape->head -= (raw->disp.size + raw->imm[0].size) / 8;
}

struct shape shape_of(const uint8_t *bytes, size_t size)
{
    struct decoded decoded;
    const ZydisDecodedInstruction *insn = &decoded.insn;

    if (!decode_fully(bytes, size, &decoded))
        return (struct shape){.kind = SHAPE_UNKNOWN, .pinned = true};

    struct shape shape = {
        .kind = kind_of(&decoded),
        .length = insn->length,
        .opcode = insn->opcode,
        .modrm_at = insn->attributes & ZYDIS_ATTRIB_HAS_MODRM ? insn->raw.modrm.offset : 0,
        .rex = rex_bits(insn),
        .level = isa_level_of(&decoded),
        .query = cpu_query_of(&decoded),
        .loads_address = insn->mnemonic == ZYDIS_MNEMONIC_LEA && insn->operand_width == 64,
        .short_addresses = insn->address_width == 32,
        .uses_gs = has_prefix(insn, 0x65) || insn->mnemonic == ZYDIS_MNEMONIC_RDGSBASE ||
                   insn->mnemonic == ZYDIS_MNEMONIC_WRGSBASE,
        .may_change_code = has_hidden_say_in_code(insn),
        .may_fault = !is_harmless(insn),
        .may_be_masked = names_mask(insn),
        .reads_flags = insn->cpu_flags && (insn->cpu_flags->tested & INC_FLAGS),
        .replaces_flags = replaces_flags(insn),
        .keeps_carry = insn->mnemonic == ZYDIS_MNEMONIC_INC || insn->mnemonic == ZYDIS_MNEMONIC_DEC,
    };
    for (unsigned i = 0; i < insn->operand_count; i++) {
        if (decoded.operands[i].type == ZYDIS_OPERAND_TYPE_REGISTER)
            note_register(&shape, &decoded.operands[i]);
        else if (decoded.operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY)
            note_memory(&shape, &decoded, &decoded.operands[i]);
    }
    shape.replaced = replaced_register(&decoded);
    find_tail(&shape, insn);
    if (shape.kind == SHAPE_RETURN)
        shape.popped = insn->raw.imm[0].value.u;
    shape.pinned |= shape.uses_gs || is_pinned(&shape, insn);
    return shape;
}
