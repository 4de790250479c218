#include "sweep.h"

#include <stdbool.h>

// SplitMix64
static unsigned below(uint64_t *seed, unsigned limit)
{
    uint64_t value = *seed += 0x9e3779b97f4a7c15;

    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return (value ^ value >> 31) % limit;
}

static bool one_in(uint64_t *seed, unsigned times)
{
    return below(seed, times) == 0;
}

// Each of these writes the bytes before the opcode, and returns where that goes.

static uint8_t *legacy(uint64_t *seed, uint8_t *at)
{
    static const uint8_t any[] = {0x66, 0x67, 0xf2, 0xf3, 0xf0, 0x64, 0x65,
                                  0x2e, 0x3e, 0x26, 0x36, 0x48, 0x41};
    static const uint8_t mandatory[] = {0x66, 0x66, 0xf2, 0xf3};

    for (unsigned count = 0; count < 4 && one_in(seed, 3); count++)
        *at++ = any[below(seed, sizeof(any))];
    if (one_in(seed, 2))
        *at++ = mandatory[below(seed, sizeof(mandatory))];
    if (one_in(seed, 2))
        *at++ = 0x40 + below(seed, 16);
    if (below(seed, 5) >= 2) {
        *at++ = 0x0f;
        if (one_in(seed, 3))
            *at++ = one_in(seed, 2) ? 0x38 : 0x3a;
    }
    return at;
}

static uint8_t *address_prefix(uint64_t *seed, uint8_t *at)
{
    static const uint8_t allowed[] = {0x67, 0x64, 0x65, 0x3e};

    if (one_in(seed, 8))
        *at++ = allowed[below(seed, sizeof(allowed))];
    return at;
}

// W, vvvv, L and pp. Many instructions are valid only with all of vvvv set.
static uint8_t vex_payload(uint64_t *seed)
{
    return below(seed, 256) | (one_in(seed, 2) ? 0x78 : 0);
}

static uint8_t *vex(uint64_t *seed, uint8_t *at)
{
    if (one_in(seed, 4)) {
        *at++ = 0xc5;
    } else {
        bool xop = one_in(seed, 16);

        *at++ = xop ? 0x8f : 0xc4;
        *at++ = below(seed, 8) << 5 | ((xop ? 8 : 1) + below(seed, 3));
    }
    *at++ = vex_payload(seed);
    return at;
}

static uint8_t *evex(uint64_t *seed, uint8_t *at)
{
    *at++ = 0x62;
    *at++ = below(seed, 16) << 4 | (one_in(seed, 8) ? 5 + below(seed, 2) : 1 + below(seed, 3));
    *at++ = vex_payload(seed) | 4;
    *at++ = one_in(seed, 4) << 7 | below(seed, 3) << 5 | one_in(seed, 4) << 4 |
            !one_in(seed, 4) << 3 | (one_in(seed, 2) ? below(seed, 8) : 0);
    return at;
}

void sweep_generate(uint64_t *seed, uint8_t bytes[XTRACE_MAX_LENGTH])
{
    for (unsigned i = 0; i < XTRACE_MAX_LENGTH; i++)
        bytes[i] = below(seed, 256);

    uint8_t *opcode = one_in(seed, 2)   ? legacy(seed, bytes)
                      : one_in(seed, 2) ? vex(seed, address_prefix(seed, bytes))
                                        : evex(seed, address_prefix(seed, bytes));

    if (one_in(seed, 4))
        opcode[1] |= 0xc0; // register forms, which hide many instructions in the ModRM byte
    if (one_in(seed, 8))
        opcode[2] = below(seed, 32); // small immediates, such as a comparison's predicate
}
