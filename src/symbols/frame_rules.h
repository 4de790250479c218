// One step of unwinding a stack, by the rules in a module's .eh_frame or .debug_frame.
#pragma once

#include <elfutils/libdw.h>

#include <xtrace/insn.h>

#include "target/memory.h"

// As DWARF numbers them.
enum { FRAME_RBP = 6, FRAME_RSP = 7, FRAME_RIP = 16, FRAME_REGISTERS };

struct frame_registers {
    uint64_t values[FRAME_REGISTERS];
};

enum unwinding {
    UNWIND_FAILED,
    UNWOUND_CALL,   // to the caller
    UNWOUND_SIGNAL, // from the code that a handler returns to, to what was interrupted
    UNWOUND_ALL,    // it was the outermost frame
};

// Replaces the registers of a frame that runs at a place with those of the next frame out. After
// UNWIND_FAILED they mean nothing, and after UNWOUND_ALL only rsp does.
enum unwinding symbols_unwind(const struct xtrace_module *module, uint64_t offset,
                              struct frame_registers *registers, const struct memory *memory);

// The same by one table, which may be NULL, at an ELF virtual address. Without a rule for that
// address, the registers stay as they are.
enum unwinding frame_rules_apply(Dwarf_CFI *table, uint64_t address,
                                 struct frame_registers *registers, const struct memory *memory);
