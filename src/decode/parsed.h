// An instruction as Capstone parses it, in our own types: its name and explicit operands.
#pragma once

#include "decode/encoding.h"

enum operand_kind { OPERAND_REGISTER, OPERAND_MEMORY, OPERAND_IMMEDIATE };

struct operand {
    enum operand_kind kind;
    uint16_t size; // in bytes
    union {
        xtrace_reg reg;
        struct xtrace_memory_operand memory;
        int64_t immediate; // of a direct branch: its target, as if the branch lay at address 0
    };
};

enum { MAX_OPERANDS = 8, MNEMONIC_SIZE = 32 };

struct parsed {
    char mnemonic[MNEMONIC_SIZE]; // without prefixes
    const uint8_t *bytes;
    uint8_t length;
    struct encoding encoding;
    unsigned operand_count;
    struct operand operands[MAX_OPERANDS];
};
