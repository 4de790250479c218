// Which registers are spilled as a thread passes from one fragment to the next.
//
// Compilers turn to r11 last, so it usually stays spilled, and counting needs no other register.
// Code that does use it has it back until its next call or return. A fragment that begins with a
// guard can be entered past the code that spills for it.
#pragma once

#include "engine/cache/translate/emitter.h"

static inline bool entry_is_guarded(const struct fragment *fragment)
{
    return fragment->instr_count && fragment->instrs[0].has_guard;
}

// For a planned fragment, whose first way in has those registers spilled.
static inline void entry_choose(struct fragment *fragment, uint16_t spilled)
{
    fragment->spilled = entry_is_guarded(fragment) ? 0 : spilled & BIT(R11) & ~fragment->used;
}

// The registers with which to enter, for a way in that has those spilled.
static inline uint16_t entry_registers(const struct fragment *fragment, uint16_t spilled)
{
    return entry_is_guarded(fragment) && (spilled & BIT(RCX)) ? spilled & LOOKUP_REGISTERS
                                                              : fragment->spilled;
}

// Where to enter with those.
static inline uint32_t entry_place(const struct fragment *fragment, uint16_t registers)
{
    return fragment->entry + X86_STORE_BYTES * __builtin_popcount(registers & ~fragment->spilled);
}
