#include "models/conventions.h"

#include "decode/op.h"

enum { LOCK_PREFIX = 0xf0 };

bool convention_retries(enum convention convention, const struct xtrace_op *op)
{
    if (convention == CONVENTION_XTRACE || !op->memory_count || !op->memory->read ||
        !op->memory->written)
        return false;
    if (strstr(op->mnemonic, "cmpxchg"))
        return false;
    return strcmp(op->mnemonic, "xchg") == 0 ||
           memchr(op->bytes, LOCK_PREFIX, op_opcode(op) - op->bytes);
}

struct operand_uses convention_uses(enum convention convention, const struct xtrace_op *op,
                                    unsigned operand)
{
    const struct xtrace_memory_operand *memory = &op->memory[operand];

    if (convention == CONVENTION_XTRACE || !memory->read || !memory->written)
        return (struct operand_uses){memory->read, memory->written};
    return (struct operand_uses){
        .reads = convention_retries(convention, op) + (convention == CONVENTION_CACHEGRIND),
        .writes = convention == CONVENTION_CALLGRIND,
    };
}

bool repeats_comparison(const struct xtrace_op *op)
{
    // cmps is a6 or a7, and scas is ae or af.
    return op->repeats && (*op_opcode(op) & 0xf6) == 0xa6;
}

uint64_t convention_last_tests(enum convention convention, const struct xtrace_tally *tally)
{
    if (convention == CONVENTION_XTRACE || repeats_comparison(tally->insn->op))
        return 0;
    return tally->executions - tally->idle;
}

uint64_t convention_conditionals(enum convention convention, const struct xtrace_tally *tally)
{
    const struct xtrace_op *op = tally->insn->op;

    if (op->repeats && convention != CONVENTION_XTRACE)
        return tally->executions + (repeats_comparison(op) ? tally->rounds : 0);
    return op_is_conditional_branch(op) || convention_retries(convention, op) ? tally->executions
                                                                              : 0;
}
