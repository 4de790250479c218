// Which instructions do floating-point arithmetic, and how much.
#pragma once

#include <xtrace/insn.h>

// `destination` is the first register that the instruction writes. The mnemonic must stay where it
// is, because the answer is remembered by its address.
struct xtrace_flops flops_of(const char *mnemonic, xtrace_reg destination);
