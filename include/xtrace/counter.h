// The interface between xtrace and its counters.
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "insn.h"

#ifdef __cplusplus
extern "C" {
#endif

// A process of the program. It lives until xtrace exits.
struct xtrace_process {
    uint32_t number; // from 0, in order of creation
    int32_t pid;
    const char *path; // of its executable; changes at an exec
};

// A thread of the program. It lives until xtrace exits.
struct xtrace_thread {
    uint32_t number; // from 0, in order of creation, over all processes
    int32_t tid;     // as it was created
    const struct xtrace_process *process;
};

// What one thread did with one instruction since the last tally of that pair. Tallies come in no
// particular order, and add up.
struct xtrace_tally {
    const struct xtrace_insn *insn;
    const struct xtrace_thread *thread;
    uint64_t executions; // may be 0 when a string instruction or a gather was interrupted
    uint64_t taken;      // executions in which a branch was taken
    uint64_t rounds;     // of a string instruction with a rep prefix
    uint64_t idle;       // executions of such an instruction that had no round to make
    uint64_t lanes;      // active lanes of a gather or scatter
};

#ifdef __cplusplus
}
#endif
