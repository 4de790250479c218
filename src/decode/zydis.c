#include "decode/zydis.h"

#include <ctype.h>

#include "decode/full.h"
#include "decode/registers.h"
#include "util/alloc.h"
#include "util/array.h"

// XTRACE_REG_NONE for the registers of the operating system, which no program can name.
static xtrace_reg convert_register(const struct draft *draft, ZydisRegister reg)
{
    xtrace_reg *known = draft->decoder->zydis_registers;

    _Static_assert((int)ZYDIS_REGISTER_MAX_VALUE < MOST_ZYDIS_REGISTERS, "all must fit");

    if (reg >= ZYDIS_REGISTER_FLAGS && reg <= ZYDIS_REGISTER_RFLAGS)
        return REGISTER_RFLAGS;
    if (reg >= ZYDIS_REGISTER_IP && reg <= ZYDIS_REGISTER_RIP)
        return REGISTER_RIP;
    if (reg != ZYDIS_REGISTER_NONE && !known[reg])
        known[reg] = register_named(ZydisRegisterGetString(reg));
    return known[reg];
}

static const char *extension_name(struct decoder *decoder, const ZydisDecodedInstruction *insn)
{
    static const char *const renamed[ZYDIS_ISA_EXT_MAX_VALUE + 1] = {
        [ZYDIS_ISA_EXT_ADOX_ADCX] = "adx",
        [ZYDIS_ISA_EXT_AMD3DNOW] = "3dnow",
        [ZYDIS_ISA_EXT_AMD3DNOW_PREFETCH] = "prefetchw",
        [ZYDIS_ISA_EXT_AVX2GATHER] = "avx2",
        [ZYDIS_ISA_EXT_AVX512EVEX] = "avx512",
        [ZYDIS_ISA_EXT_AVX512VEX] = "avx512",
        [ZYDIS_ISA_EXT_AVXAES] = "aes",
        [ZYDIS_ISA_EXT_CLFSH] = "clflush",
        [ZYDIS_ISA_EXT_LONGMODE] = "base",
        [ZYDIS_ISA_EXT_PAUSE] = "base",
        [ZYDIS_ISA_EXT_RDWRFSGS] = "fsgsbase",
        [ZYDIS_ISA_EXT_XSAVEC] = "xsave",
        [ZYDIS_ISA_EXT_XSAVEOPT] = "xsave",
        [ZYDIS_ISA_EXT_XSAVES] = "xsave",
    };
    ZydisISAExt extension = insn->meta.isa_ext;

    if (renamed[extension])
        return renamed[extension];

    char *name = map_get(&decoder->extensions, extension);
    if (!name) {
        name = xstrdup(ZydisISAExtGetString(extension));

        for (char *letter = name; *letter; letter++)
            *letter = (char)tolower(*letter);
        map_put(&decoder->extensions, extension, name);
    }
    return name;
}

// A register that is written on a condition, as cmov's is, does not count as read.
static enum access access_of(const ZydisDecodedOperand *operand)
{
    return (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ ? ACCESS_READ : 0) |
           (operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE ? ACCESS_WRITE : 0);
}

static bool only_prefetches(const ZydisDecodedInstruction *insn)
{
    switch (insn->meta.category) {
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_PREFETCHWT1:
    case ZYDIS_CATEGORY_CLDEMOTE:
    case ZYDIS_CATEGORY_CLFLUSHOPT:
    case ZYDIS_CATEGORY_CLWB:
        return true;
    default:
        return insn->mnemonic == ZYDIS_MNEMONIC_CLFLUSH ||
               insn->meta.isa_set == ZYDIS_ISA_SET_AVX512PF_512;
    }
}

static void describe_lanes(const struct decoded *decoded, struct xtrace_memory_operand *memory,
                           const struct draft *draft)
{
    const ZydisDecodedInstruction *insn = &decoded->insn;
    bool evex = insn->encoding == ZYDIS_INSTRUCTION_ENCODING_EVEX;

    memory->size = (evex ? insn->raw.evex.W : insn->raw.vex.W) ? 8 : 4;
    memory->index_size = insn->opcode & 1 ? 8 : 4;
    memory->lanes = insn->avx.vector_length / 8 /
                    (memory->size > memory->index_size ? memory->size : memory->index_size);
    memory->mask =
        convert_register(draft, evex ? insn->avx.mask.reg : decoded->operands[2].reg.value);
}

static bool tests_bit(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_BT || mnemonic == ZYDIS_MNEMONIC_BTC ||
           mnemonic == ZYDIS_MNEMONIC_BTR || mnemonic == ZYDIS_MNEMONIC_BTS;
}

static bool is_string(const ZydisDecodedInstruction *insn)
{
    return insn->meta.category == ZYDIS_CATEGORY_STRINGOP ||
           insn->meta.category == ZYDIS_CATEGORY_IOSTRINGOP;
}

// Completes the addresses that Zydis gives in part, or wrongly.
static void mend_address(const struct decoded *decoded, struct xtrace_memory_operand *memory,
                         struct draft *draft)
{
    const ZydisDecodedInstruction *insn = &decoded->insn;

    // With 32-bit addresses, Zydis 4.0 takes the SIB byte's "no base" for r13d.
    if (memory->base == REGISTER_EAX + 13 && insn->raw.modrm.mod == 0) {
        memory->base = XTRACE_REG_NONE;
        memory->displacement = insn->raw.disp.value;
    }
    if (insn->mnemonic == ZYDIS_MNEMONIC_XLAT) {
        memory->index = REGISTER_AL;
        memory->scale = 1;
    }
    // A tile's shape is not in the instruction, and its index register is the stride between rows.
    if (insn->meta.category == ZYDIS_CATEGORY_AMX_TILE && !memory->size) {
        draft_add_register(draft, memory->base, ACCESS_READ);
        draft_add_register(draft, memory->index, ACCESS_READ);
        memory->index = XTRACE_REG_NONE;
        memory->size = xtrace_register(REGISTER_TMM0)->size;
    }
    if (insn->mnemonic == ZYDIS_MNEMONIC_LEAVE)
        memory->address_size = 8;
    if (tests_bit(insn->mnemonic) && decoded->operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER)
        memory->bit_offset = convert_register(draft, decoded->operands[1].reg.value);
}

static void add_memory(const struct decoded *decoded, const ZydisDecodedOperand *operand,
                       struct draft *draft)
{
    const ZydisDecodedInstruction *insn = &decoded->insn;
    xtrace_reg segment = convert_register(draft, operand->mem.segment);
    enum access access = access_of(operand);
    struct xtrace_memory_operand memory = {
        .segment = segment == REGISTER_FS || segment == REGISTER_GS ? segment : XTRACE_REG_NONE,
        .base = convert_register(draft, operand->mem.base),
        .index = convert_register(draft, operand->mem.index),
        .scale = operand->mem.scale,
        .displacement = operand->mem.disp.value,
        .size = operand->size / 8,
        .address_size = insn->address_width / 8,
        .prefetch = only_prefetches(insn),
    };

    if (operand->visibility == ZYDIS_OPERAND_VISIBILITY_HIDDEN && memory.base == REGISTER_RSP &&
        insn->mnemonic != ZYDIS_MNEMONIC_MOVDIR64B) {
        draft_add_stack(draft, memory.size, access);
        return;
    }
    mend_address(decoded, &memory, draft);
    if (operand->mem.type == ZYDIS_MEMOP_TYPE_VSIB)
        describe_lanes(decoded, &memory, draft);
    if (memory.prefetch || operand->mem.type == ZYDIS_MEMOP_TYPE_AGEN)
        access = ACCESS_NONE;
    draft_add_memory(draft, memory, access);
    if (is_string(insn)) // Zydis forgets that cmps and scas advance their pointers
        draft_add_register(draft, memory.base, ACCESS_WRITE);
}

// Whether Pin lists it. As a mask, k0 stands for none; syscall reloads cs and ss.
static bool is_listed(const ZydisDecodedOperand *operand)
{
    ZydisRegister reg = operand->reg.value;

    if (reg == ZYDIS_REGISTER_CS || reg == ZYDIS_REGISTER_SS)
        return operand->visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN;
    return reg != ZYDIS_REGISTER_K0 || operand->encoding != ZYDIS_OPERAND_ENCODING_MASK;
}

static void add_operands(const struct decoded *decoded, struct draft *draft)
{
    for (unsigned i = 0; i < decoded->insn.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY)
            add_memory(decoded, operand, draft);
        else if (operand->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && operand->imm.is_relative)
            draft->op.branch_displacement = operand->imm.value.s;
        else if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER && is_listed(operand))
            draft_add_register(draft, convert_register(draft, operand->reg.value),
                               access_of(operand));
    }
    // The operands of adcx, adox and cmc leave out that they write the flags.
    if (decoded->insn.cpu_flags && decoded->insn.cpu_flags->modified)
        draft_add_register(draft, REGISTER_RFLAGS, ACCESS_WRITE);
}

// enter at level n copies n - 1 frame pointers from below rbp, and pushes n + 1 values in all.
// Zydis describes level 0.
static void add_nested_frames(const struct decoded *decoded, struct draft *draft)
{
    unsigned level = decoded->operands[1].imm.value.u % 32;
    struct xtrace_memory_operand *pushed = draft->memory;
    struct xtrace_memory_operand copied = {.base = REGISTER_RBP, .address_size = 8};

    copied.size = level > 1 ? (level - 1) * pushed->size : 0;
    copied.displacement = -(int64_t)copied.size;
    pushed->size *= level + 1;
    pushed->displacement = -(int64_t)pushed->size;
    if (copied.size)
        draft_add_memory(draft, copied, ACCESS_READ);
}

// clzero clears the cache line that holds the address in rax. Zydis lists the register alone.
static void add_cleared_line(const ZydisDecodedInstruction *insn, struct draft *draft)
{
    unsigned address_size = insn->address_width / 8;
    struct xtrace_memory_operand line = {.base = register_of_size(REGISTER_RAX, address_size),
                                         .size = CACHE_LINE,
                                         .address_size = address_size};

    draft_add_memory(draft, line, ACCESS_WRITE);
}

static enum xtrace_branch branch_class(const struct decoded *decoded)
{
    const ZydisDecodedOperand *target = &decoded->operands[0];
    bool direct = decoded->insn.operand_count_visible &&
                  target->type == ZYDIS_OPERAND_TYPE_IMMEDIATE && target->imm.is_relative;

    switch (decoded->insn.mnemonic) {
    case ZYDIS_MNEMONIC_CALL:
        return direct ? XTRACE_CALL : XTRACE_INDIRECT_CALL;
    case ZYDIS_MNEMONIC_JMP:
        return direct ? XTRACE_BRANCH : XTRACE_INDIRECT_BRANCH;
    case ZYDIS_MNEMONIC_RET:
    case ZYDIS_MNEMONIC_IRET:
    case ZYDIS_MNEMONIC_IRETD:
    case ZYDIS_MNEMONIC_IRETQ:
        return XTRACE_RETURN;
    case ZYDIS_MNEMONIC_SYSCALL:
    case ZYDIS_MNEMONIC_SYSENTER:
        return XTRACE_SYSCALL;
    case ZYDIS_MNEMONIC_INT:
        return (uint8_t)target->imm.value.u == 0x80 ? XTRACE_SYSCALL : XTRACE_NO_BRANCH;
    default:
        return direct ? XTRACE_BRANCH : XTRACE_NO_BRANCH;
    }
}

bool zydis_describe(const uint8_t *bytes, size_t size, struct draft *draft)
{
    struct decoded decoded;
    const ZydisDecodedInstruction *insn = &decoded.insn;
    struct xtrace_op *op = &draft->op;

    if (!decode_fully(bytes, size, &decoded))
        return false;
    op->length = insn->length;
    op->mnemonic = ZydisMnemonicGetString(insn->mnemonic);
    op->extension = extension_name(draft->decoder, insn);
    op->branch = branch_class(&decoded);
    op->conditional = op->branch == XTRACE_BRANCH && insn->mnemonic != ZYDIS_MNEMONIC_JMP;
    op->repeats = is_string(insn) &&
                  (insn->attributes &
                   (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE));
    if (insn->mnemonic != ZYDIS_MNEMONIC_NOP)
        add_operands(&decoded, draft);
    if (insn->mnemonic == ZYDIS_MNEMONIC_ENTER)
        add_nested_frames(&decoded, draft);
    if (insn->mnemonic == ZYDIS_MNEMONIC_CLZERO)
        add_cleared_line(insn, draft);
    return true;
}

bool zydis_format(const struct xtrace_op *op, uint64_t address, char *text, size_t size)
{
    static const struct {
        ZydisFormatterProperty name;
        ZyanUPointer value;
    } pin_style[] = {
        {ZYDIS_FORMATTER_PROP_FORCE_SIZE, ZYAN_TRUE},
        {ZYDIS_FORMATTER_PROP_FORCE_RELATIVE_RIPREL, ZYAN_TRUE},
        {ZYDIS_FORMATTER_PROP_HEX_UPPERCASE, ZYAN_FALSE},
        {ZYDIS_FORMATTER_PROP_ADDR_PADDING_ABSOLUTE, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_DISP_PADDING, ZYDIS_PADDING_DISABLED},
        {ZYDIS_FORMATTER_PROP_IMM_PADDING, ZYDIS_PADDING_DISABLED},
    };
    struct decoded decoded;
    ZydisFormatter formatter;

    if (!decode_fully(op->bytes, op->length, &decoded))
        return false;
    ZydisFormatterInit(&formatter, ZYDIS_FORMATTER_STYLE_INTEL);
    for (size_t i = 0; i < COUNT_OF(pin_style); i++)
        ZydisFormatterSetProperty(&formatter, pin_style[i].name, pin_style[i].value);
    return ZYAN_SUCCESS(ZydisFormatterFormatInstruction(&formatter, &decoded.insn, decoded.operands,
                                                        decoded.insn.operand_count_visible, text,
                                                        size, address, NULL));
}

void zydis_version(int *major, int *minor)
{
    *major = ZYDIS_VERSION_MAJOR(ZydisGetVersion());
    *minor = ZYDIS_VERSION_MINOR(ZydisGetVersion());
}
