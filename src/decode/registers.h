// The numbers behind xtrace_reg. ChampSim traces hold them, so new ones go at the end.
#pragma once

#include <xtrace/insn.h>

// Each run is in encoding order: REGISTER_EAX + 9 is r9d, and REGISTER_XMM0 + 3 is xmm3.
enum {
    REGISTER_RAX = 1,
    REGISTER_RCX,
    REGISTER_RDX,
    REGISTER_RBX,
    REGISTER_RSP,
    REGISTER_RBP,
    REGISTER_RSI,
    REGISTER_RDI,
    REGISTER_EAX = REGISTER_RAX + 16,
    REGISTER_AX = REGISTER_EAX + 16,
    REGISTER_AL = REGISTER_AX + 16,
    REGISTER_AH = REGISTER_AL + 16,
    REGISTER_RIP = REGISTER_AH + 4,
    REGISTER_RFLAGS,
    REGISTER_ES,
    REGISTER_CS,
    REGISTER_SS,
    REGISTER_DS,
    REGISTER_FS,
    REGISTER_GS,
    REGISTER_XMM0,
    REGISTER_YMM0 = REGISTER_XMM0 + 32,
    REGISTER_ZMM0 = REGISTER_YMM0 + 32,
    REGISTER_K0 = REGISTER_ZMM0 + 32,
    REGISTER_ST0 = REGISTER_K0 + 8,
    REGISTER_MM0 = REGISTER_ST0 + 8,
    REGISTER_X87CONTROL = REGISTER_MM0 + 8,
    REGISTER_X87STATUS,
    REGISTER_X87TAG,
    REGISTER_TMM0,
    REGISTER_MXCSR = REGISTER_TMM0 + 8,
    REGISTER_PKRU,
    REGISTER_XCR0,
    REGISTER_COUNT,
};

// Whether it is one of AVX-512's k0 to k7.
static inline bool register_is_mask(xtrace_reg reg)
{
    return xtrace_register(reg)->kind == XTRACE_REGISTER_MASK;
}

// 3 for xmm3, ymm3 and zmm3.
static inline unsigned register_vector_number(xtrace_reg reg)
{
    return xtrace_register(reg)->family - REGISTER_ZMM0;
}

// XTRACE_REG_NONE if no register has the name. Searches the whole table.
xtrace_reg register_named(const char *name);

// The low `size` bytes (1, 2, 4 or 8) of a 64-bit general register: edi for REGISTER_RDI and 4.
xtrace_reg register_of_size(xtrace_reg family, unsigned size);
