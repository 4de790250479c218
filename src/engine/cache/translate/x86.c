#include "engine/cache/translate/x86.h"

#include <assert.h>

enum { FS = 0x64, GS = 0x65, OPERAND_SIZE = 0x66, ADDRESS_SIZE = 0x67, ESCAPE = 0x0f };
enum { REX = 0x40, REX_W = 0x48, REX_X = 2, REX_B = 1, VEX2 = 0xc5, VEX3 = 0xc4, EVEX = 0x62 };
enum { MODRM_REG = 0x38, NO_BASE_OR_INDEX = 0x25, INT3 = 0xcc };
enum { CACHE_LINE = 64 };

static void put_bytes(struct zone *out, const void *bytes, size_t size)
{
    assert(out->at + size <= out->end);
    memcpy(out->arena->bytes + out->at, bytes, size);
    out->at += size;
}

#define PUT(out, ...) \
    put_bytes(out, (const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static void put_u32(struct zone *out, uint32_t value)
{
    put_bytes(out, &value, sizeof value);
}

static void put_u64(struct zone *out, uint64_t value)
{
    put_bytes(out, &value, sizeof value);
}

static uint8_t modrm(unsigned mod, unsigned reg, unsigned rm)
{
    return mod << 6 | (reg & 7) << 3 | (rm & 7);
}

// What follows the opcode. `reg` is a register or an extension of the opcode.
static void slot_operand(struct zone *out, unsigned reg, uint32_t slot)
{
    PUT(out, modrm(0, reg, RSP), NO_BASE_OR_INDEX);
    put_u32(out, slot);
}

static void with_slot(struct zone *out, uint8_t rex, uint8_t opcode, unsigned reg, uint32_t slot)
{
    PUT(out, GS, rex | (reg >> 3) << 2, opcode);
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
    put_u32(out, value);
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
    PUT(out, GS, REX | (reg >> 3) << 2, 0x0f, 0xb6); // movzx
    slot_operand(out, reg, slot);
}

void x86_store_low(struct zone *out, uint32_t slot, enum general reg)
{
    with_slot(out, REX, 0x89, reg, slot);
}

void x86_store_u8(struct zone *out, uint32_t slot, enum general reg)
{
    with_slot(out, REX, 0x88, reg, slot);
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

// An opcode above 0xff has the escape byte in front. `wide` asks for 64-bit operands.
static void put_opcode(struct zone *out, bool wide, unsigned high_bits, unsigned opcode)
{
    PUT(out, (wide ? REX_W : REX) | high_bits);
    if (opcode > UINT8_MAX)
        PUT(out, ESCAPE);
    PUT(out, (uint8_t)opcode);
}

static void with_register(struct zone *out, bool wide, unsigned opcode, unsigned reg, unsigned rm)
{
    put_opcode(out, wide, (reg >> 3) << 2 | rm >> 3, opcode);
    PUT(out, modrm(3, reg, rm));
}

static unsigned displacement_size(struct x86_address address)
{
    if (!address.has_base || address.displacement != (int8_t)address.displacement)
        return sizeof(int32_t);
    return address.displacement || (address.base & 7) == RBP;
}

static void with_address(struct zone *out, bool wide, unsigned opcode, unsigned reg,
                         struct x86_address address)
{
    // Where a base or an index would be, these two numbers say that there is none.
    unsigned base = address.has_base ? address.base : RBP,
             index = address.scale ? address.index : RSP;
    unsigned size = displacement_size(address);
    unsigned mod = !address.has_base ? 0 : size == sizeof(int32_t) ? 2 : size;

    assert(!address.scale || address.index != RSP);
    if (address.in_context)
        PUT(out, GS);
    put_opcode(out, wide, (reg >> 3) << 2 | (index >> 3) << 1 | base >> 3, opcode);
    if (address.scale || !address.has_base || (base & 7) == RSP)
        PUT(out, modrm(mod, reg, RSP),
            modrm(address.scale ? __builtin_ctz(address.scale) : 0, index, base));
    else
        PUT(out, modrm(mod, reg, base));
    put_bytes(out, &address.displacement, size);
}

// mov or movzx
static unsigned load_opcode(unsigned size)
{
    return size == 1 ? 0x0fb6 : size == 2 ? 0x0fb7 : 0x8b;
}

void x86_load_at(struct zone *out, enum general reg, struct x86_address address, unsigned size)
{
    with_address(out, size == sizeof(uint64_t), load_opcode(size), reg, address);
}

void x86_store_at(struct zone *out, struct x86_address address, enum general reg)
{
    with_address(out, true, 0x89, reg, address);
}

void x86_store_value_at(struct zone *out, struct x86_address address, int32_t value)
{
    with_address(out, true, 0xc7, 0, address);
    put_u32(out, value);
}

void x86_store_low_at(struct zone *out, struct x86_address address, enum general reg)
{
    with_address(out, false, 0x89, reg, address);
}

void x86_store_byte_at(struct zone *out, struct x86_address address, enum general reg)
{
    assert(reg < RSP || reg >= R8); // the others need a prefix of their own
    with_address(out, false, 0x88, reg, address);
}

void x86_compare(struct zone *out, enum general reg, struct x86_address address, unsigned size)
{
    if (size == sizeof(uint16_t))
        PUT(out, OPERAND_SIZE);
    with_address(out, size == sizeof(uint64_t), size == 1 ? 0x3a : 0x3b, reg, address);
}

void x86_load_address(struct zone *out, enum general reg, struct x86_address address)
{
    with_address(out, true, 0x8d, reg, address);
}

void x86_prefetch(struct zone *out, struct x86_address address)
{
    with_address(out, false, 0x0f0d, 1, address); // prefetchw
}

void x86_move(struct zone *out, enum general reg, enum general from, unsigned size)
{
    with_register(out, size == sizeof(uint64_t), load_opcode(size), reg, from);
}

void x86_exchange(struct zone *out, enum general reg, enum general other)
{
    with_register(out, true, 0x87, reg, other);
}

void x86_not(struct zone *out, enum general reg)
{
    with_register(out, true, 0xf7, 2, reg);
}

void x86_swap_bytes(struct zone *out, enum general reg, unsigned size)
{
    put_opcode(out, size == sizeof(uint64_t), reg >> 3, 0x0fc8 | (reg & 7));
}

void x86_extend_sign(struct zone *out, enum general reg)
{
    with_register(out, true, 0x0fbe, reg, reg);
}

void x86_set(struct zone *out, enum general reg, uint64_t value)
{
    if (value <= UINT32_MAX) {
        PUT(out, REX | reg >> 3, 0xb8 | (reg & 7));
        put_u32(out, value);
    } else {
        PUT(out, REX_W | reg >> 3, 0xb8 | (reg & 7));
        put_u64(out, value);
    }
}

void x86_offset(struct zone *out, enum general reg, enum general base, int32_t value)
{
    x86_load_address(out, reg, x86_at(base, value));
}

void x86_sum(struct zone *out, enum general reg, enum general base, enum general index)
{
    x86_scaled_sum(out, reg, base, index, 1);
}

void x86_scaled_sum(struct zone *out, enum general reg, enum general base, enum general index,
                    unsigned scale)
{
    x86_load_address(out, reg, (struct x86_address){false, true, base, index, scale, 0});
}

void x86_look_up(struct zone *out, enum general reg, enum general table)
{
    x86_load_at(out, reg, x86_at_sum(table, reg, 0), 1);
}

// Ends an instruction whose last four bytes are relative to its end.
static void relative(struct zone *out, uint32_t place)
{
    put_u32(out, place - (out->at + sizeof place));
}

void x86_address_of(struct zone *out, enum general reg, uint32_t place)
{
    PUT(out, REX_W | (reg >> 3) << 2, 0x8d, modrm(0, reg, RBP));
    relative(out, place);
}

void x86_compute(struct zone *out, enum x86_operation operation, enum general reg,
                 struct x86_address address)
{
    with_address(out, true, operation << 3 | 3, reg, address);
}

void x86_compute_with(struct zone *out, enum x86_operation operation, enum general reg,
                      enum general other)
{
    with_register(out, true, operation << 3 | 3, reg, other);
}

void x86_compute_value(struct zone *out, enum x86_operation operation, enum general reg,
                       int32_t value)
{
    bool is_short = value == (int8_t)value;

    with_register(out, true, is_short ? 0x83 : 0x81, operation, reg);
    put_bytes(out, &value, is_short ? 1 : sizeof value);
}

void x86_compute_at(struct zone *out, enum x86_operation operation, struct x86_address address,
                    int32_t value, unsigned size)
{
    bool is_short = size == 1 || value == (int8_t)value;

    with_address(out, size == sizeof(uint64_t),
                 size == 1  ? 0x80
                 : is_short ? 0x83
                            : 0x81,
                 operation, address);
    put_bytes(out, &value, is_short ? 1 : sizeof value);
}

void x86_shift(struct zone *out, enum general reg, int count)
{
    with_register(out, true, 0xc1, count < 0 ? 5 : 4, reg);
    PUT(out, count < 0 ? -count : count);
}

void x86_count_up(struct zone *out, enum general reg)
{
    with_register(out, true, 0xff, 0, reg);
}

void x86_find_lowest_bit(struct zone *out, enum general reg, enum general from)
{
    with_register(out, true, 0x0fbc, reg, from); // bsf
}

void x86_find_highest_bit(struct zone *out, enum general reg, enum general from)
{
    with_register(out, true, 0x0fbd, reg, from); // bsr
}

// The multiplication is a shift into another register, which needs no BMI2.
void x86_extract_bits(struct zone *out, enum general from, unsigned low, unsigned count)
{
    with_register(out, false, 0x69, RAX, from); // imul
    put_u32(out, 1U << (32 - low - count));
    PUT(out, 0xc1, modrm(3, 5, RAX), 32 - count); // shr
}

void x86_multiply(struct zone *out, enum general reg, uint32_t factor)
{
    with_register(out, true, 0x69, reg, reg);
    put_u32(out, factor);
}

void x86_test_bit(struct zone *out, struct x86_address address, unsigned bit)
{
    with_address(out, false, 0xf6, 0, address);
    PUT(out, 1U << bit);
}

void x86_move_if(struct zone *out, int condition, enum general reg, enum general from)
{
    with_register(out, true, 0x0f40 | condition, reg, from);
}

void x86_load_if(struct zone *out, int condition, enum general reg, struct x86_address address)
{
    with_address(out, true, 0x0f40 | condition, reg, address);
}

void x86_flags_to_rax(struct zone *out)
{
    PUT(out, 0x9f);               // lahf
    PUT(out, ESCAPE, 0x90, 0xc0); // seto al
}

void x86_flags_from_rax(struct zone *out)
{
    PUT(out, 0x04, INT8_MAX); // add al, 127
    PUT(out, 0x9e);           // sahf
}

void x86_push(struct zone *out, enum general reg)
{
    put_opcode(out, false, reg >> 3, 0x50 | (reg & 7));
}

void x86_push_u32(struct zone *out, uint32_t value)
{
    PUT(out, 0x68);
    put_u32(out, value);
}

void x86_push_value(struct zone *out, uint64_t value)
{
    struct zone *literals = &out->arena->literals;

    if (x86_fits_32(value)) {
        x86_push_u32(out, value);
        return;
    }
    zone_reserve(literals, sizeof value);
    PUT(out, 0xff, 0x35); // push [rip + ...]
    relative(out, literals->at);
    put_u64(literals, value);
}

void x86_pop(struct zone *out, enum general reg)
{
    put_opcode(out, false, reg >> 3, 0x58 | (reg & 7));
}

void x86_pause(struct zone *out)
{
    PUT(out, 0xf3, 0x90);
}

void x86_syscall(struct zone *out)
{
    PUT(out, ESCAPE, 0x05);
}

void x86_read_time(struct zone *out)
{
    PUT(out, ESCAPE, 0x31);
}

void x86_trap(struct zone *out)
{
    PUT(out, INT3, INT3);
}

void x86_trap_and_go_on(struct zone *out)
{
    PUT(out, INT3);
}

uint8_t x86_plant_trap(struct arena *arena, uint32_t place)
{
    uint8_t byte = arena->bytes[place];

    arena->bytes[place] = INT3;
    return byte;
}

bool x86_follows_trap(const struct arena *arena, uint32_t place)
{
    return arena->bytes[place - 1] == INT3;
}

// VEX and EVEX hold the high bits of a register's number inverted.
static unsigned inverted_bit(unsigned number, unsigned bit)
{
    return ~number >> bit & 1;
}

void x86_sign_bits(struct zone *out, enum general reg, unsigned vector, unsigned element_size)
{
    PUT(out, VEX3, inverted_bit(reg, 3) << 7 | inverted_bit(vector, 3) << 5 | 0x41,
        element_size == 8 ? 0x7d : 0x7c, 0x50, modrm(3, reg, vector)); // vmovmskpd or vmovmskps
}

void x86_byte_signs(struct zone *out, enum general reg, unsigned vector)
{
    PUT(out, OPERAND_SIZE);
    with_register(out, false, 0x0fd7, reg, vector); // pmovmskb
}

void x86_mask_bits(struct zone *out, enum general reg, unsigned mask, unsigned count)
{
    uint8_t width = count == 64 ? 0xfb : count == 32 ? 0x7b : 0x78; // kmovq, kmovd or kmovw

    PUT(out, VEX3, inverted_bit(reg, 3) << 7 | 0x61, width, 0x93, modrm(3, reg, mask));
}

void x86_store_vector(struct zone *out, uint32_t slot, unsigned vector, unsigned size,
                      bool is_legacy)
{
    PUT(out, GS);
    if (is_legacy)
        PUT(out, REX | (vector >> 3) << 2, ESCAPE);
    else if (vector < 16 && size < 64)
        PUT(out, VEX2, inverted_bit(vector, 3) << 7 | 0x78 | size / 32 << 2);
    else
        PUT(out, EVEX, inverted_bit(vector, 3) << 7 | inverted_bit(vector, 4) << 4 | 0x61, 0x7c,
            size / 32 << 5 | 0x08);
    PUT(out, 0x11); // movups
    slot_operand(out, vector, slot);
}

void x86_fxsave(struct zone *out, uint32_t slot)
{
    PUT(out, GS, ESCAPE, 0xae);
    slot_operand(out, 0, slot);
}

void x86_low_flags(struct zone *out)
{
    PUT(out, 0x9f, ESCAPE, 0xb6, 0xc4); // lahf; movzx eax, ah
}

void x86_rotate_right(struct zone *out, enum general reg, enum general from, unsigned bits)
{
    PUT(out, VEX3, inverted_bit(reg, 3) << 7 | inverted_bit(from, 3) << 5 | 0x43, 0xfb, 0xf0,
        modrm(3, reg, from), bits); // rorx
}

void x86_jump_short(struct zone *out, enum x86_short_jump jump, uint32_t place)
{
    x86_aim(out, x86_skip(out, jump), place);
}

uint32_t x86_skip(struct zone *out, enum x86_short_jump jump)
{
    PUT(out, jump, 0);
    return out->at;
}

void x86_aim(struct zone *out, uint32_t skip, uint32_t place)
{
    int32_t distance = (int32_t)(place - skip);

    assert(distance == (int8_t)distance);
    out->arena->bytes[skip - 1] = distance;
}

void x86_land(struct zone *out, uint32_t skip)
{
    x86_aim(out, skip, out->at);
}

uint32_t x86_jump(struct zone *out, int condition, uint32_t place)
{
    // Only a displacement within one cache line can be changed atomically. Segment prefixes move
    // it there, and mean nothing to a jump.
    while ((out->at + (condition == X86_ALWAYS ? 1 : 2)) % CACHE_LINE > CACHE_LINE - sizeof place)
        PUT(out, 0x2e);
    if (condition == X86_ALWAYS)
        PUT(out, 0xe9);
    else
        PUT(out, 0x0f, 0x80 | condition);
    relative(out, place);
    return out->at - sizeof place;
}

uint32_t x86_call(struct zone *out)
{
    PUT(out, 0xe8, 0, 0, 0, 0);
    return out->at - sizeof(uint32_t);
}

void x86_redirect(struct arena *arena, uint32_t site, uint32_t place)
{
    typedef uint32_t __attribute__((aligned(1), may_alias)) unaligned_u32;

    __atomic_thread_fence(__ATOMIC_RELEASE);
    *(volatile unaligned_u32 *)(arena->bytes + site) = place - (site + sizeof place);
}

void x86_force_skip(struct arena *arena, uint32_t skip)
{
    uint8_t *opcode = arena->bytes + skip - 2;

    if (*opcode == X86_LOOP)
        __atomic_store_n(opcode, X86_JMP_SHORT, __ATOMIC_RELEASE);
    else
        __atomic_store_n(opcode - 1, 0, __ATOMIC_RELEASE); // the displacement of the `jrcxz`
}

void x86_jump_to_register(struct zone *out, enum general reg)
{
    if (reg >= R8)
        PUT(out, REX | REX_B);
    PUT(out, 0xff, modrm(3, 4, reg));
}

void x86_return(struct zone *out)
{
    PUT(out, 0xc3);
}

void x86_return_dropping(struct zone *out, uint8_t bytes)
{
    PUT(out, 0xc2, bytes, 0);
}

void x86_copy(struct zone *out, const struct code *code)
{
    put_bytes(out, code->bytes, code_shape(code)->length);
}

// `form` takes the place of the mod and r/m bits, and may go on with a SIB byte.
static void copy_with_operand(struct zone *out, const struct code *code, const uint8_t *form,
                              size_t form_size, uint32_t displacement)
{
    const struct shape *shape = code_shape(code);
    size_t rest_at = shape->modrm_at + 1 + sizeof displacement;

    put_bytes(out, code->bytes, shape->modrm_at);
    PUT(out, (code->bytes[shape->modrm_at] & MODRM_REG) | form[0]);
    put_bytes(out, form + 1, form_size - 1);
    put_u32(out, displacement);
    put_bytes(out, code->bytes + rest_at, shape->length - rest_at);
}

bool x86_copy_relative(struct zone *out, const struct code *code)
{
    uint64_t distance =
        code_target(code) - (out->arena->address + out->at + code_shape(code)->length);

    if (!x86_fits_32(distance))
        return false;
    copy_with_operand(out, code, (uint8_t[]){modrm(0, 0, RBP)}, 1, distance);
    return true;
}

bool x86_copy_absolute(struct zone *out, const struct code *code)
{
    const struct shape *shape = code_shape(code);

    // The SIB byte makes it longer, and with the X bit it would name r12 as an index.
    if (!x86_fits_32(code_target(code)) || shape->rex & REX_X || shape->length == XTRACE_MAX_LENGTH)
        return false;
    copy_with_operand(out, code, (uint8_t[]){modrm(0, 0, RSP), NO_BASE_OR_INDEX}, 2,
                      code_target(code));
    return true;
}

void x86_copy_based(struct zone *out, const struct code *code, enum general base)
{
    copy_with_operand(out, code, (uint8_t[]){modrm(2, 0, base)}, 1, 0);
}

uint16_t x86_possible_bases(const struct shape *shape)
{
    return (shape->rex & REX_B ? 0xff00 : 0x00ff) & ~(1U << RSP | 1U << R12);
}

uint32_t x86_copy_as_skip(struct zone *out, const struct code *code)
{
    if (code_shape(code)->short_addresses)
        PUT(out, ADDRESS_SIZE);
    PUT(out, code_shape(code)->opcode, 0);
    return out->at;
}

int x86_condition(const struct code *code, bool taken)
{
    // The lowest bit of a condition code negates it.
    return (code_shape(code)->opcode & 0xf) ^ !taken;
}

void x86_load_target(struct zone *out, enum general reg, const struct code *code)
{
    const struct shape *shape = code_shape(code);

    if (shape->rip_relative)
        x86_set(out, reg, code_target(code));
    if (shape->uses_fs)
        PUT(out, FS);
    if (shape->rip_relative) {
        x86_load_at(out, reg, x86_at(reg, 0), sizeof(uint64_t));
        return;
    }
    if (shape->short_addresses)
        PUT(out, ADDRESS_SIZE);
    put_opcode(out, true, (reg >> 3) << 2 | (shape->rex & (REX_X | REX_B)), 0x8b);
    PUT(out, (code->bytes[shape->modrm_at] & ~MODRM_REG) | (reg & 7) << 3);
    put_bytes(out, code->bytes + shape->modrm_at + 1, shape->length - shape->modrm_at - 1);
}
