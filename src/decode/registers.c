#include "decode/registers.h"

#include <string.h>

#define GENERAL(n, qword, dword, word, byte)                                                      \
    [REGISTER_RAX + (n)] = {qword, REGISTER_RAX + (n), XTRACE_REGISTER_GENERAL, 8},               \
                    [REGISTER_EAX + (n)] = {dword, REGISTER_RAX + (n), XTRACE_REGISTER_GENERAL,   \
                                            4},                                                   \
                    [REGISTER_AX + (n)] = {word, REGISTER_RAX + (n), XTRACE_REGISTER_GENERAL, 2}, \
                    [REGISTER_AL + (n)] = {byte, REGISTER_RAX + (n), XTRACE_REGISTER_GENERAL, 1}
#define NUMBERED(n) GENERAL(n, "r" #n, "r" #n "d", "r" #n "w", "r" #n "b")
#define HIGH_BYTE(n, name) \
    [REGISTER_AH + (n)] = {name, REGISTER_RAX + (n), XTRACE_REGISTER_GENERAL, 1}
#define VECTOR(n)                                                                            \
    [REGISTER_XMM0 +                                                                         \
        (n)] = {"xmm" #n, REGISTER_ZMM0 + (n), XTRACE_REGISTER_VECTOR, 16},                  \
        [REGISTER_YMM0 + (n)] = {"ymm" #n, REGISTER_ZMM0 + (n), XTRACE_REGISTER_VECTOR, 32}, \
        [REGISTER_ZMM0 + (n)] = {"zmm" #n, REGISTER_ZMM0 + (n), XTRACE_REGISTER_VECTOR, 64}
#define ALONE(number, name, kind, size) [number] = {name, number, XTRACE_REGISTER_##kind, size}
#define ONE_OF_EIGHT(n)                                                                     \
    ALONE(REGISTER_K0 + (n), "k" #n, MASK, 8), ALONE(REGISTER_ST0 + (n), "st" #n, X87, 10), \
        ALONE(REGISTER_MM0 + (n), "mm" #n, X87, 8),                                         \
        ALONE(REGISTER_TMM0 + (n), "tmm" #n, OTHER, 1024)
#define EACH(row, a, b, c, d, e, f, g, h) \
    row(a), row(b), row(c), row(d), row(e), row(f), row(g), row(h)

static const struct xtrace_register registers[REGISTER_COUNT] = {
    GENERAL(0, "rax", "eax", "ax", "al"),
    GENERAL(1, "rcx", "ecx", "cx", "cl"),
    GENERAL(2, "rdx", "edx", "dx", "dl"),
    GENERAL(3, "rbx", "ebx", "bx", "bl"),
    GENERAL(4, "rsp", "esp", "sp", "spl"),
    GENERAL(5, "rbp", "ebp", "bp", "bpl"),
    GENERAL(6, "rsi", "esi", "si", "sil"),
    GENERAL(7, "rdi", "edi", "di", "dil"),
    EACH(NUMBERED, 8, 9, 10, 11, 12, 13, 14, 15),
    HIGH_BYTE(0, "ah"),
    HIGH_BYTE(1, "ch"),
    HIGH_BYTE(2, "dh"),
    HIGH_BYTE(3, "bh"),
    ALONE(REGISTER_RIP, "rip", IP, 8),
    ALONE(REGISTER_RFLAGS, "rflags", FLAGS, 8),
    ALONE(REGISTER_ES, "es", SEGMENT, 2),
    ALONE(REGISTER_CS, "cs", SEGMENT, 2),
    ALONE(REGISTER_SS, "ss", SEGMENT, 2),
    ALONE(REGISTER_DS, "ds", SEGMENT, 2),
    ALONE(REGISTER_FS, "fs", SEGMENT, 2),
    ALONE(REGISTER_GS, "gs", SEGMENT, 2),
    EACH(VECTOR, 0, 1, 2, 3, 4, 5, 6, 7),
    EACH(VECTOR, 8, 9, 10, 11, 12, 13, 14, 15),
    EACH(VECTOR, 16, 17, 18, 19, 20, 21, 22, 23),
    EACH(VECTOR, 24, 25, 26, 27, 28, 29, 30, 31),
    EACH(ONE_OF_EIGHT, 0, 1, 2, 3, 4, 5, 6, 7),
    ALONE(REGISTER_X87CONTROL, "x87control", X87, 2),
    ALONE(REGISTER_X87STATUS, "x87status", X87, 2),
    ALONE(REGISTER_X87TAG, "x87tag", X87, 2),
    ALONE(REGISTER_MXCSR, "mxcsr", OTHER, 4),
    ALONE(REGISTER_PKRU, "pkru", OTHER, 4),
    ALONE(REGISTER_XCR0, "xcr0", OTHER, 8),
};

const struct xtrace_register *xtrace_register(xtrace_reg reg)
{
    return reg != XTRACE_REG_NONE && reg < REGISTER_COUNT ? &registers[reg] : NULL;
}

xtrace_reg register_named(const char *name)
{
    for (unsigned reg = REGISTER_RAX; reg < REGISTER_COUNT; reg++)
        if (strcmp(registers[reg].name, name) == 0)
            return reg;
    return XTRACE_REG_NONE;
}

xtrace_reg register_of_size(xtrace_reg family, unsigned size)
{
    static const xtrace_reg first[] = {
        [1] = REGISTER_AL, [2] = REGISTER_AX, [4] = REGISTER_EAX, [8] = REGISTER_RAX};

    return first[size] + (family - REGISTER_RAX);
}
