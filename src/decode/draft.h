// An instruction record (struct xtrace_op) while a decoder fills it in.
#pragma once

#include "decode/decoder.h"
#include <xtrace/insn.h>

enum access {
    ACCESS_NONE = 0,
    ACCESS_READ = 1,
    ACCESS_WRITE = 2,
    ACCESS_BOTH = ACCESS_READ | ACCESS_WRITE,
};

enum {
    CACHE_LINE = 64, // the size of a prefetch
    DRAFT_MAX_REGISTERS = 16,
    DRAFT_MAX_MEMORY = 5 // VIA's xcrypt has the most
};

// Zeroed but for `decoder`, a draft is empty. The lists that `op` counts are the arrays here.
struct draft {
    struct decoder *decoder;
    struct xtrace_op op;
    xtrace_reg reads[DRAFT_MAX_REGISTERS], writes[DRAFT_MAX_REGISTERS];
    struct xtrace_memory_operand memory[DRAFT_MAX_MEMORY];
};

// Adds a register to the lists that do not have it yet. XTRACE_REG_NONE is ignored.
void draft_add_register(struct draft *draft, xtrace_reg reg, enum access access);

// Adds an operand's address registers to the reads, and the operand itself if it is accessed or
// prefetched. One that is read goes before those that are only written.
void draft_add_memory(struct draft *draft, struct xtrace_memory_operand memory, enum access access);

// Adds a push (ACCESS_WRITE) or a pop (ACCESS_READ) of `size` bytes.
void draft_add_stack(struct draft *draft, uint32_t size, enum access access);

// The record, in memory that lives as long as the decoder.
const struct xtrace_op *draft_publish(const struct draft *draft);
