// Which instructions do floating-point arithmetic, and how much.
#pragma once

#include "decode/decoder.h"
#include <xtrace/insn.h>

// `destination` is the first register that the instruction writes. The mnemonic must stay where it
// is, because the answer is remembered by its address.
struct xtrace_flops flops_of(struct decoder *decoder, const char *mnemonic, xtrace_reg destination);
