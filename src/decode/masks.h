// Masked instructions (struct xtrace_mask): which they are, and which accesses their masks allow.
#pragma once

#include <xtrace/insn.h>

// The mask of an instruction whose record is complete but for that.
struct xtrace_mask mask_of(const struct xtrace_op *op);

// The lowest `count` bits, of 64 at most.
static inline uint64_t low_lanes(unsigned count)
{
    return count < 64 ? (UINT64_C(1) << count) - 1 : UINT64_MAX;
}

// The bytes of one access of a masked instruction that has a memory operand.
static inline uint32_t mask_access_size(const struct xtrace_op *op)
{
    bool has_parts =
        op->mask.access == XTRACE_ACCESS_LANES || op->mask.access == XTRACE_ACCESS_PACKED;

    return has_parts ? op->memory->size / op->mask.lanes : op->memory->size;
}

// Given a bit for each active lane, a bit for each access that is made. That of bit n lies n times
// mask_access_size into the operand.
static inline uint64_t mask_accesses(const struct xtrace_op *op, uint64_t active)
{
    active &= low_lanes(op->mask.lanes);
    switch (op->mask.access) {
    case XTRACE_ACCESS_LANES:
        return active;
    case XTRACE_ACCESS_PACKED:
        return low_lanes(__builtin_popcountll(active));
    case XTRACE_ACCESS_SHARED:
        return active != 0;
    default:
        return 1;
    }
}

// Adds one execution's active lanes, a bit each, to the two sums that a tally has of them.
static inline void mask_count(uint64_t active, uint64_t *active_lanes, uint64_t *empty_masks)
{
    *active_lanes += __builtin_popcountll(active);
    *empty_masks += !active;
}
