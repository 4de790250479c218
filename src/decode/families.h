// The corrections to Capstone, by family of instructions.
//
// Capstone is trusted for an instruction's length, name and explicit operands. Its lists of what is
// read and written are often wrong and differ between its versions, so the table rows in families.c
// replace them.
#pragma once

#include <stdint.h>

enum unit { UNIT_GENERAL, UNIT_X87, UNIT_SSE, UNIT_AVX };

// What a row cannot say in its columns. corrected.c applies these.
enum rule {
    RULE_NONE,
    RULE_LEFT_TO_ZYDIS, // Capstone has the operands wrong
    RULE_TOUCHES_NOTHING,
    RULE_PREFETCH,
    RULE_PUSH,
    RULE_POP,
    RULE_LEAVE,
    RULE_STRING,
    RULE_BIT_TEST,
    RULE_MULTIPLY,
    RULE_DIVIDE,
    RULE_STORE_AT_RDI,
    RULE_MMX_READS_HALF,
    RULE_MASK_SELECTS, // an EVEX mask chooses between sources, and keeps nothing of the destination
    RULE_JUMP,
    RULE_CONDITIONAL_JUMP,
    RULE_CALL,
    RULE_RETURN,
    RULE_SYSCALL,
};

struct family {
    const char *mnemonics; // see patterns.h
    // A letter for each explicit operand: r is read, w written, x both, and - neither. A last *
    // stands for any number that are read. The row holds only for that many operands.
    const char *operands;
    // Implicit registers. <rax is that register at the operand size, and @rcx at the address size.
    const char *reads, *writes;
    enum rule rule;
    uint16_t memory_size;  // where Capstone's is wrong
    const char *extension; // of an instruction outside the vector units; NULL for the unit's own
};

// The first row that fits, or NULL: such an instruction is left to Zydis. Searches a whole table.
const struct family *family_find(enum unit unit, const char *mnemonic, unsigned operand_count);
