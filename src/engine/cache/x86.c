#include "engine/cache/x86.h"

#include <assert.h>

enum { GS = 0x65, REX = 0x40, REX_W = 0x48, CACHE_LINE = 64 };

static uint8_t modrm(unsigned mod, unsigned reg, unsigned rm)
{
    return mod << 6 | (reg & 7) << 3 | (rm & 7);
}

// `reg` is a register or an extension of the opcode.
static void with_slot(struct zone *out, uint8_t rex, uint8_t opcode, unsigned reg, uint32_t slot)
{
    X86(out, GS, rex | (reg >> 3) << 2, opcode, modrm(0, reg, RSP), 0x25);
    x86_u32(out, slot);
}

void x86_store(struct zone *out, uint32_t slot, enum general reg)
{
    with_slot(out, REX_W, 0x89, reg, slot);
}

void x86_load(struct zone *out, enum general reg, uint32_t slot)
{
    with_slot(out, REX_W, 0x8b, reg, slot);
}

void x86_store_u32(struct zone *out, uint32_t slot, uint32_t value)
{
    with_slot(out, REX, 0xc7, 0, slot);
    x86_u32(out, value);
}

void x86_load_u32(struct zone *out, enum general reg, uint32_t slot)
{
    with_slot(out, REX, 0x8b, reg, slot);
}

void x86_store_low(struct zone *out, uint32_t slot, enum general reg)
{
    with_slot(out, REX, 0x89, reg, slot);
}

void x86_exchange_u32(struct zone *out, uint32_t slot, enum general reg)
{
    with_slot(out, REX, 0x87, reg, slot);
}

void x86_increment(struct zone *out, uint32_t slot)
{
    with_slot(out, REX_W, 0xff, 0, slot);
}

void x86_jump_through(struct zone *out, uint32_t slot)
{
    with_slot(out, REX, 0xff, 4, slot);
}

void x86_set(struct zone *out, enum general reg, uint64_t value)
{
    if (value <= UINT32_MAX) {
        X86(out, REX | reg >> 3, 0xb8 | (reg & 7));
        x86_u32(out, value);
    } else {
        X86(out, REX_W | reg >> 3, 0xb8 | (reg & 7));
        x86_u64(out, value);
    }
}

void x86_offset(struct zone *out, enum general reg, enum general base, int32_t value)
{
    bool is_small = value == (int8_t)value;

    X86(out, REX_W | (reg >> 3) << 2 | base >> 3, 0x8d, modrm(is_small ? 1 : 2, reg, base));
    if ((base & 7) == RSP)
        X86(out, modrm(0, RSP, RSP));
    x86_bytes(out, &value, is_small ? 1 : sizeof value);
}

void x86_sum(struct zone *out, enum general reg, enum general base, enum general index)
{
    assert(index != RSP && (base & 7) != RBP);
    X86(out, REX_W | (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3, 0x8d, modrm(0, reg, RSP),
        modrm(0, index, base));
}

// Ends an instruction whose last four bytes are relative to its end.
static void relative(struct zone *out, uint32_t place)
{
    x86_u32(out, place - (out->at + sizeof place));
}

void x86_address_of(struct zone *out, enum general reg, uint32_t place)
{
    X86(out, REX_W | (reg >> 3) << 2, 0x8d, modrm(0, reg, RBP));
    relative(out, place);
}

void x86_push_value(struct zone *out, uint64_t value)
{
    struct zone *literals = &out->arena->literals;

    if (x86_fits_32(value)) {
        X86(out, 0x68); // push imm32
        x86_u32(out, value);
        return;
    }
    zone_reserve(literals, sizeof value);
    X86(out, 0xff, 0x35); // push [rip + ...]
    relative(out, literals->at);
    x86_u64(literals, value);
}

uint32_t x86_skip(struct zone *out, uint8_t opcode)
{
    X86(out, opcode, 0);
    return out->at;
}

void x86_land(struct zone *out, uint32_t skip)
{
    assert(out->at - skip <= INT8_MAX);
    out->arena->bytes[skip - 1] = out->at - skip;
}

uint32_t x86_jump(struct zone *out, int condition, uint32_t place)
{
    // Only a displacement within one cache line can be changed atomically. Segment prefixes move
    // it there, and mean nothing to a jump.
    while ((out->at + (condition == X86_ALWAYS ? 1 : 2)) % CACHE_LINE > CACHE_LINE - sizeof place)
        X86(out, 0x2e);
    if (condition == X86_ALWAYS)
        X86(out, 0xe9);
    else
        X86(out, 0x0f, 0x80 | condition);
    relative(out, place);
    return out->at - sizeof place;
}

uint32_t x86_call(struct zone *out)
{
    X86(out, 0xe8, 0, 0, 0, 0);
    return out->at - sizeof(uint32_t);
}

void x86_redirect(struct arena *arena, uint32_t site, uint32_t place)
{
    typedef uint32_t __attribute__((aligned(1), may_alias)) unaligned_u32;

    __atomic_thread_fence(__ATOMIC_RELEASE);
    *(volatile unaligned_u32 *)(arena->bytes + site) = place - (site + sizeof place);
}
