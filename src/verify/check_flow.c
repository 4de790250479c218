#include <string.h>

#include "decode/op.h"
#include "decode/patterns.h"
#include "decode/prefixes.h"
#include "verify/checks.h"

enum {
    ZERO_FLAG = 0x40,
    REPE = 0xf3,
};

// Whether a string instruction or a gather has more to do, and so stays where it is.
static bool goes_on(const struct execution *execution)
{
    const struct xtrace_op *op = execution->op;
    const struct cpu_state *after = &execution->machine[AFTER].cpu;

    if (!op->repeats)
        return op_has_lanes(op) && !op->memory->prefetch && evaluate_active_lanes(op, after);
    if (!evaluate_rounds_left(op, after))
        return false;
    // The flags show a comparison only once the instruction has ended. Between two rounds, some
    // CPUs have the last round's and others those from before the first.
    if (!patterns_match("cmps? scas?", op->mnemonic) ||
        after->rip == execution->machine[BEFORE].cpu.rip)
        return true;
    return (prefixes_read(op->bytes, op->length).repeat == REPE) == !!(after->rflags & ZERO_FLAG);
}

// Where an indirect branch or a return finds its target; NULL if that cannot be read.
static const uint8_t *find_target(const struct execution *execution, const struct touch **source)
{
    const struct xtrace_op *op = execution->op;

    if (execution->touch_count && execution->touches->operand->read) {
        *source = execution->touches;
        return (*source)->operand->size == sizeof(uint64_t) ? touch_bytes(*source, BEFORE) : NULL;
    }
    if (op->read_count && xtrace_register(op->reads[0])->size == sizeof(uint64_t))
        return machine_register(&execution->machine[BEFORE], op->reads[0]);
    return NULL;
}

void check_flow(const struct execution *execution, struct findings *findings)
{
    const struct xtrace_op *op = execution->op;
    const struct cpu_state *before = &execution->machine[BEFORE].cpu;
    uint64_t predicted = before->rip + op->length, actual = execution->machine[AFTER].cpu.rip;
    const struct touch *source = NULL;

    if (op_is_direct_branch(op)) {
        if (evaluate_taken(op, before))
            predicted += op->branch_displacement;
    } else if (op->branch != XTRACE_NO_BRANCH) {
        const uint8_t *target = op_is_far(op) ? NULL : find_target(execution, &source);

        if (!target)
            return;
        memcpy(&predicted, target, sizeof predicted);
    } else if (goes_on(execution)) {
        predicted = before->rip;
    }
    if (!findings_passes(findings, CHECK_NEXT_RIP, predicted == actual))
        findings_fail(findings, CHECK_NEXT_RIP, source,
                      "the record leads to %#lx, but the CPU went to %#lx", predicted, actual);
}
