// The bytes before an instruction's opcode.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <xtrace/insn.h>

struct prefixes {
    uint8_t length;       // of the legacy prefixes and REX; a VEX or EVEX prefix comes after
    uint8_t repeat;       // the last of 0xf2 and 0xf3, or 0
    uint8_t rex;          // 0 unless it comes last
    uint8_t address_size; // 4 or 8
    bool operand_size;    // 0x66
    xtrace_reg segment;   // fs, gs or none: the other overrides do nothing in 64-bit mode
};

struct prefixes prefixes_read(const uint8_t *bytes, size_t size);
