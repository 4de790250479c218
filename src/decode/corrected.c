#include "decode/corrected.h"

#include "decode/capstone.h"
#include "decode/forms.h"
#include "decode/op.h"
#include "decode/registers.h"
#include "decode/repairs.h"

// The size that a row's <rax stands for.
static unsigned operand_size(const struct parsed *parsed, const struct form *form)
{
    if (form->unit == UNIT_GENERAL && parsed->operand_count)
        return parsed->operands[0].size;
    if (parsed->encoding.wide)
        return 8;
    return form->unit == UNIT_GENERAL && parsed->encoding.prefixes.operand_size ? 2 : 4;
}

static xtrace_reg address_register(const struct parsed *parsed, xtrace_reg family)
{
    return register_of_size(family, parsed->encoding.prefixes.address_size);
}

static void add_implicit(const struct parsed *parsed, const struct form *form,
                         const struct implicit_register *list, enum access access,
                         struct draft *draft)
{
    for (; list->reg; list++) {
        xtrace_reg reg = list->reg;

        if (list->sizing == SIZED_AS_OPERAND)
            reg = register_of_size(reg, operand_size(parsed, form));
        else if (list->sizing == SIZED_AS_ADDRESS)
            reg = address_register(parsed, reg);
        draft_add_register(draft, reg, access);
    }
}

static void add_memory(const struct parsed *parsed, const struct family *family,
                       const struct operand *operand, enum access access, struct draft *draft)
{
    struct xtrace_memory_operand memory = operand->memory;
    bool string = family->rule == RULE_STRING;

    memory.size = family->memory_size ? family->memory_size : operand->size;
    if (family->rule == RULE_MMX_READS_HALF && parsed->operands[0].size == 8)
        memory.size = 4;
    memory.prefetch = family->rule == RULE_PREFETCH;
    if (family->rule == RULE_BIT_TEST && parsed->operands[1].kind == OPERAND_REGISTER)
        memory.bit_offset = parsed->operands[1].reg;
    if (string && memory.base == address_register(parsed, REGISTER_RDI))
        memory.segment = XTRACE_REG_NONE; // an override is for the source alone
    draft_add_memory(draft, memory, access);
    if (string)
        draft_add_register(draft, memory.base, ACCESS_WRITE);
}

// Whether the lanes that an EVEX mask leaves out keep what the destination register held.
static bool merges(const struct parsed *parsed, const struct family *family)
{
    const struct operand *destination = &parsed->operands[0];

    return parsed->encoding.mask && !parsed->encoding.zeroing &&
           family->rule != RULE_MASK_SELECTS && destination->kind == OPERAND_REGISTER &&
           xtrace_register(destination->reg)->kind == XTRACE_REGISTER_VECTOR;
}

static void add_explicit(const struct parsed *parsed, const struct form *form, struct draft *draft)
{
    for (unsigned i = 0; i < parsed->operand_count; i++) {
        const struct operand *operand = &parsed->operands[i];
        enum access access = i == 0 && merges(parsed, form->family) ? ACCESS_BOTH : form->access[i];

        if (operand->kind == OPERAND_REGISTER)
            draft_add_register(draft, operand->reg, access);
        else if (operand->kind == OPERAND_MEMORY)
            add_memory(parsed, form->family, operand, access, draft);
    }
}

// mul and div work on ax for a byte operand, and otherwise on rdx:rax at the operand's size.
static void add_accumulator(unsigned size, bool divides, struct draft *draft)
{
    if (size == 1) {
        draft_add_register(draft, divides ? REGISTER_AX : REGISTER_AL, ACCESS_READ);
        draft_add_register(draft, REGISTER_AX, ACCESS_WRITE);
        return;
    }
    draft_add_register(draft, register_of_size(REGISTER_RAX, size), ACCESS_BOTH);
    draft_add_register(draft, register_of_size(REGISTER_RDX, size),
                       divides ? ACCESS_BOTH : ACCESS_WRITE);
}

// The rules that add operands which come before a row's implicit registers.
static void add_hidden_operands(const struct parsed *parsed, enum rule rule, struct draft *draft)
{
    const struct prefixes *prefixes = &parsed->encoding.prefixes;

    if (rule == RULE_MULTIPLY || rule == RULE_DIVIDE) {
        add_accumulator(parsed->operands[0].size, rule == RULE_DIVIDE, draft);
    } else if (rule == RULE_STRING && prefixes->repeat) {
        draft->op.repeats = true;
        draft_add_register(draft, address_register(parsed, REGISTER_RCX), ACCESS_BOTH);
    } else if (rule == RULE_LEAVE) {
        struct xtrace_memory_operand frame = {.base = REGISTER_RBP, .size = 8, .address_size = 8};

        draft_add_memory(draft, frame, ACCESS_READ);
    } else if (rule == RULE_STORE_AT_RDI) {
        struct xtrace_memory_operand destination = {
            .segment = prefixes->segment,
            .base = address_register(parsed, REGISTER_RDI),
            .size = parsed->operands[0].size,
            .address_size = prefixes->address_size,
        };

        draft_add_memory(draft, destination, ACCESS_WRITE);
    }
}

static void add_stack(const struct parsed *parsed, enum rule rule, struct draft *draft)
{
    unsigned size = parsed->encoding.prefixes.operand_size && !parsed->encoding.wide ? 2 : 8;

    if (rule == RULE_PUSH || rule == RULE_CALL)
        draft_add_stack(draft, size, ACCESS_WRITE);
    else if (rule == RULE_POP || rule == RULE_RETURN)
        draft_add_stack(draft, size, ACCESS_READ);
}

static void classify_branch(const struct parsed *parsed, enum rule rule, struct draft *draft)
{
    struct xtrace_op *op = &draft->op;
    bool direct = parsed->operand_count && parsed->operands[0].kind == OPERAND_IMMEDIATE;

    if (rule == RULE_JUMP || rule == RULE_CONDITIONAL_JUMP)
        op->branch = direct ? XTRACE_BRANCH : XTRACE_INDIRECT_BRANCH;
    else if (rule == RULE_CALL)
        op->branch = direct ? XTRACE_CALL : XTRACE_INDIRECT_CALL;
    else if (rule == RULE_RETURN || rule == RULE_SYSCALL)
        op->branch = rule == RULE_RETURN ? XTRACE_RETURN : XTRACE_SYSCALL;
    op->conditional = rule == RULE_CONDITIONAL_JUMP;
    if (op_is_direct_branch(op)) {
        op->branch_displacement = parsed->operands[0].immediate - parsed->length;
        draft_add_register(draft, REGISTER_RIP, ACCESS_READ);
    }
}

bool corrected_describe(const uint8_t *bytes, size_t size, struct draft *draft)
{
    struct parsed parsed;

    if (!capstone_parse(draft->decoder, bytes, size, &parsed) || !repairs_apply(&parsed))
        return false;

    const struct form *form = form_find(draft->decoder, &parsed);

    if (!form)
        return false;

    enum rule rule = form->family->rule;

    draft->op.length = parsed.length;
    draft->op.mnemonic = form->mnemonic;
    draft->op.extension = form->extension;
    if (rule == RULE_TOUCHES_NOTHING)
        return true;
    add_explicit(&parsed, form, draft);
    add_hidden_operands(&parsed, rule, draft);
    add_implicit(&parsed, form, form->reads, ACCESS_READ, draft);
    add_implicit(&parsed, form, form->writes, ACCESS_WRITE, draft);
    add_stack(&parsed, rule, draft);
    classify_branch(&parsed, rule, draft);
    if (form->unit == UNIT_X87)
        draft_add_register(draft, REGISTER_X87STATUS, ACCESS_WRITE);
    return true;
}
