// All that Zydis knows of an instruction.
#pragma once

#include <stdbool.h>

#include <Zydis/Zydis.h>

struct decoded {
    ZydisDecodedInstruction insn;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

// False if the bytes are no instruction of an x86-64 processor's.
bool decode_fully(const uint8_t *bytes, size_t size, struct decoded *decoded);
