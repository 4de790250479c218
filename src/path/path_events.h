// Which events the instructions of a path give, for the analysis and for libxtrace alike.
#pragma once

#include <xtrace/counter.h>

#include "decode/op.h"
#include "path/path.h"

// The `address` of an instruction's own event: where it leads, if it is a jump, a call or a return.
static inline struct formula path_instr_target(const struct path_instr *instr)
{
    const struct xtrace_op *op = instr->insn->op;

    if (instr->target)
        return (struct formula){.word = {instr->target}, .scale = {1}};
    if (op_is_direct_branch(op))
        return (struct formula){.offset =
                                    instr->insn->address + op->length + op->branch_displacement};
    return (struct formula){0};
}

// An XTRACE_WANTS bit for each kind of event that an access gives. They come in the kinds' order.
static inline uint32_t access_event_kinds(const struct xtrace_memory_operand *memory)
{
    return memory->read * XTRACE_WANTS(XTRACE_EVENT_READ) |
           memory->written * XTRACE_WANTS(XTRACE_EVENT_WRITE) |
           memory->prefetch * XTRACE_WANTS(XTRACE_EVENT_PREFETCH);
}

// The value of an instruction's read or write, in that lane of a gather or scatter; or NULL.
static inline const struct path_value *path_access_value(const struct path *path,
                                                         const struct path_instr *instr,
                                                         const struct xtrace_event *access,
                                                         unsigned lane)
{
    enum path_value_kind kind = access->kind == XTRACE_EVENT_READ ? VALUE_READ : VALUE_WRITTEN;

    for (unsigned i = 0; i < instr->value_count; i++) {
        const struct path_value *value = &path->values[instr->first_value + i];

        if (value->kind == kind && value->which == access->operand + lane)
            return value;
    }
    return NULL;
}

// The address of the first round's bytes, for a value that is in a string.
static inline const struct formula *path_string_address(const struct path *path,
                                                        const struct path_instr *instr,
                                                        const struct path_value *value)
{
    return &path->accesses[instr->first_access + value->string - 1].address;
}
