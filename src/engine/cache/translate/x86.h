// The encoder: the few instructions that translated code is made of. Only x86_increment,
// x86_compare, and those from x86_compute to x86_flags_from_rax can change the flags. Writing past
// the end of a zone is a failed assertion.
//
// A `slot` is an offset in the thread's context; a `place` is an offset in the arena.
#pragma once

#include <string.h>

#include "engine/cache/translate/arena.h"
#include "engine/code/code.h"

// The address base + index * scale + displacement. A scale of 0 stands for no index.
struct x86_address {
    bool in_context; // it is relative to gs
    bool has_base;
    uint8_t base, index; // enum general
    uint8_t scale;
    int32_t displacement;
};

static inline struct x86_address x86_at(enum general base, int32_t displacement)
{
    return (struct x86_address){.has_base = true, .base = base, .displacement = displacement};
}

static inline struct x86_address x86_at_sum(enum general base, enum general index,
                                            int32_t displacement)
{
    return (struct x86_address){false, true, base, index, 1, displacement};
}

// The slot that is `displacement` past the one whose number a register holds.
static inline struct x86_address x86_at_slot(enum general base, uint32_t displacement)
{
    return (struct x86_address){true, true, base, .displacement = (int32_t)displacement};
}

static inline struct x86_address x86_slot(uint32_t slot)
{
    return (struct x86_address){.in_context = true, .displacement = (int32_t)slot};
}

// A word of a table in the context.
static inline struct x86_address x86_in_table(uint32_t table, enum general index)
{
    return (struct x86_address){true, false, 0, index, sizeof(uint64_t), (int32_t)table};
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
void x86_store_u8(struct zone *out, uint32_t slot, enum general reg);
void x86_exchange_u32(struct zone *out, uint32_t slot, enum general reg);
void x86_increment(struct zone *out, uint32_t slot);

void x86_jump_through(struct zone *out, uint32_t slot);

// Sizes are 1, 2, 4 or 8 bytes. A load fills the rest of the register with zeros.
void x86_load_at(struct zone *out, enum general reg, struct x86_address address, unsigned size);
void x86_store_at(struct zone *out, struct x86_address address, enum general reg);
// Stores a word, which has the sign of the value.
void x86_store_value_at(struct zone *out, struct x86_address address, int32_t value);
void x86_store_low_at(struct zone *out, struct x86_address address, enum general reg);
void x86_store_byte_at(struct zone *out, struct x86_address address, enum general reg);
void x86_compare(struct zone *out, enum general reg, struct x86_address address, unsigned size);
void x86_load_address(struct zone *out, enum general reg, struct x86_address address);

// Asks for a cache line that is soon to be written.
void x86_prefetch(struct zone *out, struct x86_address address);
void x86_set(struct zone *out, enum general reg, uint64_t value);
// reg = the low `size` bytes of `from`
void x86_move(struct zone *out, enum general reg, enum general from, unsigned size);
void x86_exchange(struct zone *out, enum general reg, enum general other);
void x86_not(struct zone *out, enum general reg);
// Reverses the low 4 or all 8 bytes.
void x86_swap_bytes(struct zone *out, enum general reg, unsigned size);
// reg = its low byte, with that byte's sign
void x86_extend_sign(struct zone *out, enum general reg);
// reg = base + value
void x86_offset(struct zone *out, enum general reg, enum general base, int32_t value);
// reg = base + index; the index is not rsp
void x86_sum(struct zone *out, enum general reg, enum general base, enum general index);
// reg = base + index * scale
void x86_scaled_sum(struct zone *out, enum general reg, enum general base, enum general index,
                    unsigned scale);

// reg = the byte at table + reg
void x86_look_up(struct zone *out, enum general reg, enum general table);
// reg = the address of `place`
void x86_address_of(struct zone *out, enum general reg, uint32_t place);
enum x86_operation { X86_ADD, X86_OR, X86_ADC, X86_SBB, X86_AND, X86_SUB, X86_XOR, X86_CMP };

// On a whole register, with a word of memory, another register or a value.
void x86_compute(struct zone *out, enum x86_operation operation, enum general reg,
                 struct x86_address address);
void x86_compute_with(struct zone *out, enum x86_operation operation, enum general reg,
                      enum general other);
void x86_compute_value(struct zone *out, enum x86_operation operation, enum general reg,
                       int32_t value);
// On 1, 4 or 8 bytes of memory.
void x86_compute_at(struct zone *out, enum x86_operation operation, struct x86_address address,
                    int32_t value, unsigned size);
// To the left, or by a negative count to the right.
void x86_shift(struct zone *out, enum general reg, int count);
void x86_count_up(struct zone *out, enum general reg);
// reg = the number of a set bit of `from`. The zero flag says that there is none.
void x86_find_lowest_bit(struct zone *out, enum general reg, enum general from);
void x86_find_highest_bit(struct zone *out, enum general reg, enum general from);
// rax = `count` bits of a register, from bit `low` on. They lie within its low half.
void x86_extract_bits(struct zone *out, enum general from, unsigned low, unsigned count);
void x86_multiply(struct zone *out, enum general reg, uint32_t factor);
// The zero flag says that the bit of that byte is clear.
void x86_test_bit(struct zone *out, struct x86_address address, unsigned bit);
// These two move a word on a condition code.
void x86_move_if(struct zone *out, int condition, enum general reg, enum general from);
void x86_load_if(struct zone *out, int condition, enum general reg, struct x86_address address);
// ah gets the low byte of the flags, and al 1 if the overflow flag is set. The second undoes that,
// and changes al.
void x86_flags_to_rax(struct zone *out);
void x86_flags_from_rax(struct zone *out);

void x86_push(struct zone *out, enum general reg);
// The high half of the word is not defined.
void x86_push_u32(struct zone *out, uint32_t value);
void x86_push_value(struct zone *out, uint64_t value);
void x86_pop(struct zone *out, enum general reg);

void x86_pause(struct zone *out);
void x86_syscall(struct zone *out);
// edx:eax = the time stamp counter
void x86_read_time(struct zone *out);
// `int3`, and a spare byte, so that a thread which has stopped past it is under the same state.
void x86_trap(struct zone *out);
// The same, for a thread that may be resumed where it has stopped.
void x86_trap_and_go_on(struct zone *out);
// Makes the instruction at a place trap. Returns the byte that it had.
uint8_t x86_plant_trap(struct arena *arena, uint32_t place);
bool x86_follows_trap(const struct arena *arena, uint32_t place);

// This needs AVX.  The bits are the signs of the elements, of 4 or 8 bytes, of a ymm register.

void x86_sign_bits(struct zone *out, enum general reg, unsigned vector, unsigned element_size);
// The signs of the bytes of an xmm register.
void x86_byte_signs(struct zone *out, enum general reg, unsigned vector);

// This needs AVX512F. The bits are the low 16 of a mask register; or, with AVX512BW, the low 32
// or all 64, if that is the `count`.

void x86_mask_bits(struct zone *out, enum general reg, unsigned mask, unsigned count);

// Stores a vector register of `size` bytes, with SSE's instruction if `is_legacy`.
void x86_store_vector(struct zone *out, uint32_t slot, unsigned vector, unsigned size,
                      bool is_legacy);

// Stores 512 bytes.
void x86_fxsave(struct zone *out, uint32_t slot);

// rax = the low byte of the flags
void x86_low_flags(struct zone *out);

// This needs BMI2.
void x86_rotate_right(struct zone *out, enum general reg, enum general from, unsigned bits);

// Short jumps. `loop` is the one jump that tests a register, not the flags, and falls through on a
// single value.
enum x86_short_jump {
    X86_JMP_SHORT = 0xeb,
    X86_JNO = 0x71,
    X86_JRCXZ = 0xe3, // if rcx is 0
    X86_LOOP = 0xe2,  // unless rcx is 1; it takes 1 off rcx
};

// Condition codes.
enum {
    X86_BELOW = 2,
    X86_NOT_BELOW,
    X86_EQUAL,
    X86_NOT_EQUAL,
    X86_ABOVE = 7,
    X86_NEGATIVE,
    X86_ALWAYS = -1
};

void x86_jump_short(struct zone *out, enum x86_short_jump jump, uint32_t place);
// A short jump ahead, to where x86_land is called with the result.
uint32_t x86_skip(struct zone *out, enum x86_short_jump jump);
void x86_land(struct zone *out, uint32_t skip);
// The same for a place that lies behind.
void x86_aim(struct zone *out, uint32_t skip, uint32_t place);

// A jump on a condition code, or X86_ALWAYS. Returns the site by which x86_redirect changes it.
uint32_t x86_jump(struct zone *out, int condition, uint32_t place);
// A call of the next instruction, until x86_redirect changes that. Returns its site.
uint32_t x86_call(struct zone *out);
// Safe while other threads are running through the jump.
void x86_redirect(struct arena *arena, uint32_t site, uint32_t place);
// Makes sure that a skip is taken: a `loop`, or a `jmp` that a `jrcxz` jumps over. This is safe in
// the same way.
void x86_force_skip(struct arena *arena, uint32_t skip);
void x86_jump_to_register(struct zone *out, enum general reg);
void x86_return(struct zone *out);
void x86_return_dropping(struct zone *out, uint8_t bytes);

// The rest copy an instruction of the program's, whole or in part.

void x86_copy(struct zone *out, const struct code *code);
// For one with a rip-relative operand. Each of the first two writes nothing, and returns false, if
// its form of address cannot reach the operand.
bool x86_copy_relative(struct zone *out, const struct code *code);
bool x86_copy_absolute(struct zone *out, const struct code *code);
// The operand's address is in `base`, which is one of x86_possible_bases.
void x86_copy_based(struct zone *out, const struct code *code, enum general base);
// The registers, a bit each, that can be its base with no change to its prefixes.
uint16_t x86_possible_bases(const struct shape *shape);
// Copies a `loop`, `jrcxz` or the like as a short jump ahead. Pass the result to x86_land.
uint32_t x86_copy_as_skip(struct zone *out, const struct code *code);
// The condition on which a conditional jump is `taken`, or is not.
int x86_condition(const struct code *code, bool taken);
// Loads the target of an indirect jump or call.
void x86_load_target(struct zone *out, enum general reg, const struct code *code);
