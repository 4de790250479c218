// Checks of a record against what the CPU did in one step. They need no process.
#pragma once

#include "decode/op.h"
#include "path/path.h"
#include "verify/findings.h"

// The next rip is the predicted one.
void check_flow(const struct execution *execution, struct findings *findings);

// Every register that changed is listed as written.
void check_registers(const struct execution *execution, struct findings *findings);

// The read, second read and write are those of the reference. Each access lies in mapped memory,
// and nothing in or around it has changed but what is written.
void check_memory(const struct execution *execution, struct findings *findings);

// The value that a plain load or store moved is the one at the predicted address.
void check_values(const struct execution *execution, struct findings *findings);

// The values in the instruction's path record are those that the machine had.
void check_recorded(const struct execution *execution, const struct path *path,
                    const uint64_t *words, struct findings *findings);

static inline void check_execution(const struct execution *execution, struct findings *findings)
{
    check_flow(execution, findings);
    check_registers(execution, findings);
    // A gather or scatter can stop after some of its lanes.
    if (!op_has_lanes(execution->op) ||
        execution->machine[AFTER].cpu.rip != execution->machine[BEFORE].cpu.rip) {
        check_memory(execution, findings);
        check_values(execution, findings);
    }
}
