// Instructions that only move a value, so that it need not be recorded twice.
#pragma once

#include <xtrace/insn.h>

// The register whose low bytes, once the instruction has run, are those that it has read from
// memory; or XTRACE_REG_NONE.
xtrace_reg move_loads(const struct xtrace_op *op);

// The register whose low bytes it writes to memory, or XTRACE_REG_NONE. A general register counts
// as it was before the instruction; a vector is left unchanged. For a scatter it has all the lanes.
xtrace_reg move_stores(const struct xtrace_op *op);

// For `mov` between general registers of 32 or 64 bits, its source; otherwise XTRACE_REG_NONE.
xtrace_reg move_copies(const struct xtrace_op *op);

// Whether it is `mov` of a constant, to a register or to memory.
bool move_sets(const struct xtrace_op *op, uint64_t *constant);

// Whether it is a near jump, call or return of 64 bits, which moves nothing but addresses.
bool move_is_near_branch(const struct xtrace_op *op);

// How many places the x87 registers move towards st0 after it has written its result.
unsigned move_x87_pops(const struct xtrace_op *op);
