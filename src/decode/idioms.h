// Instructions that mean something to xtrace beyond their record, recognised by their bytes.
#pragma once

#include <xtrace/insn.h>

#define SYSCALL_ENCODING "\x0f\x05"

bool idiom_is_syscall(const struct xtrace_op *op);

// An SSC mark is `mov ebx, TAG` and then a `nop` with two prefixes.
bool idiom_loads_tag(const struct xtrace_op *op);
uint32_t idiom_tag(const struct xtrace_op *op);
bool idiom_is_mark(const struct xtrace_op *op);

// Whether rsp gets a value that owes nothing to its last one, nor to the frame pointer.
bool idiom_loads_rsp(const struct xtrace_op *op);

// How far a return moves rsp; 0 for any other instruction.
uint32_t idiom_bytes_popped(const struct xtrace_op *op);

// Whether it moves the general register `number`, which it writes, by a constant `amount`. This
// knows the commonest ways: push, pop, call, ret, and add and sub of 64 bits.
bool idiom_moves_by_constant(const struct xtrace_op *op, unsigned number, int64_t *amount);
