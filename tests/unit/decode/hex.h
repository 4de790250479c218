#pragma once

#include <xtrace/insn.h>

// Decodes bytes written as in "48 01 d8", from a buffer with no room after them. Fails the test if
// they are a valid instruction of another length.
const struct xtrace_op *decode_hex(const char *hex);
