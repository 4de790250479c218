// Which registers are borrowed as a thread passes from one fragment to the next.
//
// Compilers turn to r11 last, so it usually stays borrowed, and counting needs no other register.
// Code that does use it has it back until its next call or return. A fragment that begins with a
// guard can be entered past the code that borrows for it.
#pragma once

#include "engine/cache/emitter.h"

static inline bool entry_is_guarded(const struct fragment *fragment)
{
    return fragment->leg_count && fragment->legs[0].has_guard;
}

// For a planned fragment, whose first way in has those registers borrowed.
static inline void entry_choose(struct fragment *fragment, uint16_t borrowed)
{
    fragment->borrowed = entry_is_guarded(fragment) ? 0 : borrowed & BIT(R11) & ~fragment->used;
}

// The registers with which to enter, for a way in that has those borrowed.
static inline uint16_t entry_registers(const struct fragment *fragment, uint16_t borrowed)
{
    return entry_is_guarded(fragment) && (borrowed & BIT(RCX)) ? borrowed & LOOKUP_REGISTERS
                                                               : fragment->borrowed;
}

// Where to enter with those.
static inline uint32_t entry_place(const struct fragment *fragment, uint16_t registers)
{
    return fragment->entry + X86_STORE_BYTES * __builtin_popcount(registers & ~fragment->borrowed);
}
