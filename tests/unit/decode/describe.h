// A record as one line of text, for tests to compare.
#pragma once

#include <xtrace/insn.h>

enum { DESCRIPTION_SIZE = 512 };

// Such as "push: rbx rsp -> rsp; r8 [rbx+0x10]; w8 [rsp-0x8]": the mnemonic, the registers read and
// written, each memory operand, and then the branch class and "rep" where they apply.
const char *describe(const struct xtrace_op *op, char text[DESCRIPTION_SIZE]);
