// Plain questions about an instruction's record.
#pragma once

#include <string.h>

#include <xtrace/insn.h>

#include "decode/prefixes.h"

// A jump or call whose target is in the instruction.
static inline bool op_is_direct_branch(const struct xtrace_op *op)
{
    return op->branch == XTRACE_BRANCH || op->branch == XTRACE_CALL;
}

// Any other jump or call, or a return.
static inline bool op_is_indirect_branch(const struct xtrace_op *op)
{
    return op->branch == XTRACE_INDIRECT_BRANCH || op->branch == XTRACE_INDIRECT_CALL ||
           op->branch == XTRACE_RETURN;
}

// Either of those, and so no system call.
static inline bool op_transfers_control(const struct xtrace_op *op)
{
    return op->branch != XTRACE_NO_BRANCH && op->branch != XTRACE_SYSCALL;
}

// A gather or a scatter.
static inline bool op_has_lanes(const struct xtrace_op *op)
{
    return op->memory_count && op->memory->lanes;
}

// Whether a mask decides which of its lanes are computed or accessed: see masks.h.
static inline bool op_is_masked(const struct xtrace_op *op)
{
    return op->mask.lanes;
}

static inline bool op_reads(const struct xtrace_op *op, xtrace_reg reg)
{
    return op->read_count && memchr(op->reads, reg, op->read_count);
}

static inline bool op_writes(const struct xtrace_op *op, xtrace_reg reg)
{
    return op->write_count && memchr(op->writes, reg, op->write_count);
}

// The first byte after the legacy prefixes, and those that follow it.
static inline const uint8_t *op_opcode(const struct xtrace_op *op)
{
    return op->bytes + prefixes_read(op->bytes, op->length).length;
}
