// Checks of a record against what the CPU did in one step. They need no process.
#pragma once

#include "decode/op.h"
#include "verify/verdict.h"

// The next rip is the predicted one.
void check_flow(const struct execution *execution, struct verdict *verdict);

// Every register that changed is listed as written.
void check_registers(const struct execution *execution, struct verdict *verdict);

// The read, second read and write are those of the reference. Each access lies in mapped memory,
// and nothing in or around it has changed but what is written.
void check_memory(const struct execution *execution, struct verdict *verdict);

// The value that a plain load or store moved is the one at the predicted address.
void check_values(const struct execution *execution, struct verdict *verdict);

static inline void check_execution(const struct execution *execution, struct verdict *verdict)
{
    check_flow(execution, verdict);
    check_registers(execution, verdict);
    // A gather or scatter can stop after some of its lanes.
    if (!op_has_lanes(execution->op) ||
        execution->machine[AFTER].cpu.rip != execution->machine[BEFORE].cpu.rip) {
        check_memory(execution, verdict);
        check_values(execution, verdict);
    }
}
