#include "engine/cache/translate/x86.h"

#include <assert.h>

enum {
    GS = 0x65,
    REX = 0x40,
    REX_W = 0x48,
    VEX2 = 0xc5,
    VEX3 = 0xc4,
    EVEX = 0x62,
    CACHE_LINE = 64
};

static uint8_t modrm(unsigned mod, unsigned reg, unsigned rm)
{
    return mod << 6 | (reg & 7) << 3 | (rm & 7);
}

// What follows the opcode. `reg` is a register or an extension of the opcode.
static void slot_operand(struct zone *out, unsigned reg, uint32_t slot)
{
    X86(out, modrm(0, reg, RSP), 0x25);
    x86_u32(out, slot);
}

static void with_slot(struct zone *out, uint8_t rex, uint8_t opcode, unsigned reg, uint32_t slot)
{
    X86(out, GS, rex | (reg >> 3) << 2, opcode);
    slot_operand(out, reg, slot);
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

void x86_load_s32(struct zone *out, enum general reg, uint32_t slot)
{
    with_slot(out, REX_W, 0x63, reg, slot); // movsxd
}

void x86_load_u8(struct zone *out, enum general reg, uint32_t slot)
{
    X86(out, GS, REX | (reg >> 3) << 2, 0x0f, 0xb6); // movzx
    slot_operand(out, reg, slot);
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
    x86_scaled_sum(out, reg, base, index, 1);
}

void x86_scaled_sum(struct zone *out, enum general reg, enum general base, enum general index,
                    unsigned scale)
{
    assert(index != RSP && (base & 7) != RBP);
    X86(out, REX_W | (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3, 0x8d, modrm(0, reg, RSP),
        modrm(__builtin_ctz(scale), index, base));
}

void x86_low_byte(struct zone *out, enum general reg)
{
    X86(out, REX | (reg >> 3) << 2 | reg >> 3, 0x0f, 0xb6, modrm(3, reg, reg)); // movzx
}

void x86_look_up(struct zone *out, enum general reg, enum general table)
{
    assert(reg != RSP && (table & 7) != RBP);
    X86(out, REX | (reg >> 3) << 2 | (reg >> 3) << 1 | table >> 3, 0x0f, 0xb6, // movzx
        modrm(0, reg, RSP), modrm(0, reg, table));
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

// VEX and EVEX hold the high bits of a register's number inverted.
static unsigned inverted_bit(unsigned number, unsigned bit)
{
    return ~number >> bit & 1;
}

void x86_store_ymm(struct zone *out, uint32_t slot, unsigned vector)
{
    X86(out, GS, VEX2, inverted_bit(vector, 3) << 7 | 0x7c, 0x11); // vmovups
    slot_operand(out, vector, slot);
}

void x86_sign_bits(struct zone *out, enum general reg, unsigned vector, unsigned element_size)
{
    X86(out, VEX3, inverted_bit(reg, 3) << 7 | inverted_bit(vector, 3) << 5 | 0x41,
        element_size == 8 ? 0x7d : 0x7c, 0x50, modrm(3, reg, vector)); // vmovmskpd or vmovmskps
}

void x86_store_zmm(struct zone *out, uint32_t slot, unsigned vector)
{
    X86(out, GS, EVEX, inverted_bit(vector, 3) << 7 | inverted_bit(vector, 4) << 4 | 0x61, 0x7c,
        0x48, 0x11); // vmovups
    slot_operand(out, vector, slot);
}

void x86_mask_bits(struct zone *out, enum general reg, unsigned mask)
{
    X86(out, VEX2, inverted_bit(reg, 3) << 7 | 0x78, 0x93, modrm(3, reg, mask)); // kmovw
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
