// What an instruction will do, given the registers before it runs.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include <xtrace/insn.h>

struct vector_state {
    uint8_t zmm[32][64];
    uint64_t k[8];
    uint64_t mm[8];
};

struct cpu_state {
    uint64_t general[16]; // in encoding order: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8...
    uint64_t rip, rflags, fs_base, gs_base;
    const struct vector_state *vectors; // needed for gathers, scatters and masks only
};

// Whether a branch is taken. False for a system call and for what is no branch.
bool evaluate_taken(const struct xtrace_op *op, const struct cpu_state *cpu);

// The rounds that a string instruction with a rep prefix has left at most: rcx, or ecx.
uint64_t evaluate_rounds_left(const struct xtrace_op *op, const struct cpu_state *cpu);

// One bit for each active lane of a gather, a scatter or a masked instruction.
uint64_t evaluate_active_lanes(const struct xtrace_op *op, const struct cpu_state *cpu);

// The address of op->memory[operand]. `lane` matters for gathers and scatters only.
uint64_t evaluate_address(const struct xtrace_op *op, unsigned operand, unsigned lane,
                          const struct cpu_state *cpu);
