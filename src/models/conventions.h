// What an instruction counts as. By xtrace's own convention, the models see the accesses of --mem
// and the branches of --branches. Valgrind's tools see what its translator makes of an instruction:
//
//                        xtrace             Cachegrind           Callgrind
//   add [m], 1           a read, a write    a read               a write
//   lock add [m], 1      a read, a write    two reads, a branch  a read, a write, a branch
//   rep stosb, n rounds  no branch          n + 1 instructions and as many branches
//   repe cmpsb           no branch          an instruction and two branches a round
#pragma once

#include <xtrace/counter.h>

#include "models/model_settings.h"

// How many reads and writes one access to a memory operand counts as. Only the first of them can
// miss, which is a read if there is one.
struct operand_uses {
    uint8_t reads, writes;
};

struct operand_uses convention_uses(enum convention convention, const struct xtrace_op *op,
                                    unsigned operand);

// Whether the instruction counts as a loop round a compare-and-swap, with a branch that is not
// taken.
bool convention_retries(enum convention convention, const struct xtrace_op *op);

// Whether it is a cmps or scas with a rep prefix, which can end before its count has run out. Path
// records do not say why it has ended, so if it has made a round, the comparison is taken to be
// why.
bool repeats_comparison(const struct xtrace_op *op);

// How many more instructions than under --rep=each the tally of a string instruction counts as: one
// for each time that it found its count run out after a round.
uint64_t convention_last_tests(enum convention convention, const struct xtrace_tally *tally);

// The conditional branches of a tally whose `executions` are as the convention counts them.
uint64_t convention_conditionals(enum convention convention, const struct xtrace_tally *tally);

static inline bool op_is_conditional_branch(const struct xtrace_op *op)
{
    return op->branch == XTRACE_BRANCH && op->conditional;
}

// Returns are taken to be predicted without fail.
static inline bool op_needs_target_prediction(const struct xtrace_op *op)
{
    return op->branch == XTRACE_INDIRECT_BRANCH || op->branch == XTRACE_INDIRECT_CALL;
}
