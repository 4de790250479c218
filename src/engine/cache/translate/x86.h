// The few instructions that translated code is made of. Only x86_increment changes the flags.
// A `slot` is an offset in the thread's context; a `place` is an offset in the arena.
#pragma once

#include <string.h>

#include "engine/cache/translate/arena.h"

static inline void x86_bytes(struct zone *out, const void *bytes, size_t size)
{
    memcpy(out->arena->bytes + out->at, bytes, size);
    out->at += size;
}

#define X86(out, ...) \
    x86_bytes(out, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static inline void x86_u32(struct zone *out, uint32_t value)
{
    x86_bytes(out, &value, sizeof value);
}

static inline void x86_u64(struct zone *out, uint64_t value)
{
    x86_bytes(out, &value, sizeof value);
}

static inline bool x86_fits_32(uint64_t value)
{
    return (int64_t)value == (int32_t)value;
}

enum { X86_STORE_BYTES = 9, X86_SYSCALL_BYTES = 2 };

void x86_store(struct zone *out, uint32_t slot, enum general reg);
void x86_load(struct zone *out, enum general reg, uint32_t slot);
void x86_store_u32(struct zone *out, uint32_t slot, uint32_t value);
void x86_load_u32(struct zone *out, enum general reg, uint32_t slot);
void x86_load_s32(struct zone *out, enum general reg, uint32_t slot);
void x86_load_u8(struct zone *out, enum general reg, uint32_t slot);
void x86_store_low(struct zone *out, uint32_t slot, enum general reg);
void x86_exchange_u32(struct zone *out, uint32_t slot, enum general reg);
void x86_increment(struct zone *out, uint32_t slot);
void x86_jump_through(struct zone *out, uint32_t slot);

void x86_set(struct zone *out, enum general reg, uint64_t value);
// reg = base + value
void x86_offset(struct zone *out, enum general reg, enum general base, int32_t value);
// reg = base + index; the index is not rsp
void x86_sum(struct zone *out, enum general reg, enum general base, enum general index);
// reg = base + index * scale
void x86_scaled_sum(struct zone *out, enum general reg, enum general base, enum general index,
                    unsigned scale);
// reg = its low byte
void x86_low_byte(struct zone *out, enum general reg);
// reg = the byte at table + reg
void x86_look_up(struct zone *out, enum general reg, enum general table);
// reg = the address of `place`
void x86_address_of(struct zone *out, enum general reg, uint32_t place);
void x86_push_value(struct zone *out, uint64_t value);

// These two need AVX. The bits are the signs of the elements, of 4 or 8 bytes, of a ymm register.
void x86_store_ymm(struct zone *out, uint32_t slot, unsigned vector);
void x86_sign_bits(struct zone *out, enum general reg, unsigned vector, unsigned element_size);
// These two need AVX512F. The bits are the low 16 of a mask register.
void x86_store_zmm(struct zone *out, uint32_t slot, unsigned vector);
void x86_mask_bits(struct zone *out, enum general reg, unsigned mask);

// `loop` is the one jump that tests a register, not the flags, and falls through on a single value:
// 1, where jrcxz jumps on 0.
enum {
    X86_JMP_SHORT = 0xeb,
    X86_JRCXZ = 0xe3,
    X86_LOOP = 0xe2,
    X86_NOT_EQUAL = 5,
    X86_ALWAYS = -1
};

// A short jump ahead, to where x86_land is called with the result.
uint32_t x86_skip(struct zone *out, uint8_t opcode);
void x86_land(struct zone *out, uint32_t skip);

// A jump on a condition code, or X86_ALWAYS. Returns the site by which x86_redirect changes it.
uint32_t x86_jump(struct zone *out, int condition, uint32_t place);
// A call of the next instruction, until x86_redirect changes that. Returns its site.
uint32_t x86_call(struct zone *out);
// Safe while other threads are running through the jump.
void x86_redirect(struct arena *arena, uint32_t site, uint32_t place);
