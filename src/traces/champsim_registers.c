#include "traces/champsim_registers.h"

#include <string.h>

#include "decode/encoding.h"
#include "decode/patterns.h"
#include "decode/registers.h"
#include "util/array.h"

enum {
    STACK_POINTER = 6,
    FLAGS = 25,
    INSTRUCTION_POINTER = 26,
    FAMILY_OFFSET = 32, // any other register's number is its family's, plus this
    // Never written. It marks a branch as indirect when no register gives its target.
    TARGET_IN_MEMORY = UINT8_MAX,
};

_Static_assert(FAMILY_OFFSET + REGISTER_COUNT <= TARGET_IN_MEMORY, "the numbers must differ");

// What gets a slot first, when there are too few.
enum rank {
    RANK_DATA,
    RANK_FLAGS,
    RANK_NONE, // rip is known when an instruction is fetched, and control state is not renamed
};

struct slots {
    uint8_t *numbers;
    size_t count;
};

static enum rank rank_of(xtrace_reg reg)
{
    uint8_t kind = xtrace_register(reg)->kind;

    if (reg == REGISTER_RFLAGS || reg == REGISTER_X87STATUS)
        return RANK_FLAGS;
    if (kind == XTRACE_REGISTER_IP || kind == XTRACE_REGISTER_SEGMENT || reg >= REGISTER_MXCSR ||
        reg == REGISTER_X87CONTROL || reg == REGISTER_X87TAG)
        return RANK_NONE;
    return RANK_DATA;
}

static void add_number(struct slots slots, uint8_t number)
{
    uint8_t *empty = memchr(slots.numbers, 0, slots.count);

    if (empty && !memchr(slots.numbers, number, slots.count))
        *empty = number;
}

static uint8_t number_of(xtrace_reg reg)
{
    xtrace_reg family = xtrace_register(reg)->family;

    if (family == REGISTER_RSP)
        return STACK_POINTER;
    return family == REGISTER_RFLAGS ? FLAGS : FAMILY_OFFSET + family;
}

static void add_ranked(struct slots slots, const xtrace_reg *registers, size_t count,
                       enum rank rank)
{
    for (size_t i = 0; i < count; i++) {
        if (rank_of(registers[i]) == rank)
            add_number(slots, number_of(registers[i]));
    }
}

// Whether some of what a register held may outlast the instruction's write of it.
static bool keeps_old_value(const struct xtrace_op *op, xtrace_reg written)
{
    const struct xtrace_register *reg = xtrace_register(written);
    struct encoding encoding = encoding_read(op->bytes, op->length);

    if (reg->kind == XTRACE_REGISTER_GENERAL)
        return reg->size < 4 || patterns_match("cmov* bsf bsr", op->mnemonic);
    if (reg->kind != XTRACE_REGISTER_VECTOR)
        return rank_of(written) == RANK_DATA && patterns_match("fcmov*", op->mnemonic);
    if (encoding.scheme != SCHEME_LEGACY)
        return encoding.mask && !encoding.zeroing && !patterns_match("v*blendm*", op->mnemonic);
    if (patterns_match("movs[sd]", op->mnemonic))
        return !op->memory_count;
    return patterns_match("cvt*2s[sd] cvtpi2ps sqrts[sd] rcpss rsqrtss rounds[sd] mov[lh]p[sd] "
                          "movlhps movhlps pinsr? insertps",
                          op->mnemonic);
}

// `xor eax, eax` and its like name one source twice, and their result does not depend on it.
static bool is_zero_idiom(const struct xtrace_op *op)
{
    struct encoding encoding = encoding_read(op->bytes, op->length);

    if (op->read_count != 1 || op->memory_count || xtrace_register(op->reads[0])->size < 4)
        return false;
    // With a register and an immediate, xor and sub read one register too.
    if (encoding.map == MAP_PRIMARY)
        return patterns_match("xor sub", op->mnemonic) && encoding.modrm_offset + 1 == op->length &&
               encoding.opcode < 0x80 && !(encoding.opcode & 4);
    return patterns_match("pxor vpxor* xorp[sd] vxorp[sd] psub[bwdq] vpsub[bwdq]", op->mnemonic);
}

static void add_dependencies(const struct xtrace_op *op, struct slots destinations,
                             struct slots sources)
{
    size_t read_count = op->undecoded || is_zero_idiom(op) ? 0 : op->read_count;

    add_ranked(sources, op->reads, read_count, RANK_DATA);
    for (size_t i = 0; i < op->write_count; i++) {
        if (keeps_old_value(op, op->writes[i]))
            add_number(sources, number_of(op->writes[i]));
    }
    add_ranked(sources, op->reads, read_count, RANK_FLAGS);
    add_ranked(destinations, op->writes, op->write_count, RANK_DATA);
    add_ranked(destinations, op->writes, op->write_count, RANK_FLAGS);
}

// Adds the registers that give an indirect branch's target. To ChampSim, the stack pointer among
// them would make it another type, and none at all would make it direct.
static void add_target(const struct xtrace_op *op, struct slots sources)
{
    bool any = false;

    for (size_t i = 0; i < op->read_count; i++) {
        if (rank_of(op->reads[i]) == RANK_DATA && number_of(op->reads[i]) != STACK_POINTER) {
            add_number(sources, number_of(op->reads[i]));
            any = true;
        }
    }
    if (!any)
        add_number(sources, TARGET_IN_MEMORY);
}

struct champsim_registers champsim_registers_of(const struct xtrace_op *op)
{
    static const struct champsim_registers by_branch[] = {
        [XTRACE_CALL] = {{INSTRUCTION_POINTER, STACK_POINTER},
                         {INSTRUCTION_POINTER, STACK_POINTER}},
        [XTRACE_INDIRECT_CALL] = {{INSTRUCTION_POINTER, STACK_POINTER},
                                  {INSTRUCTION_POINTER, STACK_POINTER}},
        [XTRACE_BRANCH] = {{INSTRUCTION_POINTER}, {INSTRUCTION_POINTER}},
        [XTRACE_INDIRECT_BRANCH] = {{INSTRUCTION_POINTER}, {0}},
        // No branch: the call's number and its first arguments go in, and its result comes out.
        [XTRACE_SYSCALL] = {{FAMILY_OFFSET + REGISTER_RAX, FAMILY_OFFSET + REGISTER_RCX},
                            {FAMILY_OFFSET + REGISTER_RAX, FAMILY_OFFSET + REGISTER_RDI,
                             FAMILY_OFFSET + REGISTER_RSI, FAMILY_OFFSET + REGISTER_RDX}},
        [XTRACE_RETURN] = {{INSTRUCTION_POINTER, STACK_POINTER}, {STACK_POINTER}},
    };
    struct champsim_registers registers = by_branch[op->branch];
    struct slots destinations = {registers.destinations, COUNT_OF(registers.destinations)};
    struct slots sources = {registers.sources, COUNT_OF(registers.sources)};

    if (op->branch == XTRACE_INDIRECT_CALL || op->branch == XTRACE_INDIRECT_BRANCH)
        add_target(op, sources);
    else if (op->branch == XTRACE_NO_BRANCH || op->conditional)
        add_dependencies(op, destinations, sources);
    if (op->conditional && !registers.sources[1]) // xbegin has no condition in any register
        add_number(sources, FLAGS);
    return registers;
}
