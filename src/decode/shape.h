// What the engines must know of an encoding in order to step it or to move it.
#pragma once

#include "decode/isa_level.h"
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

enum shape_kind {
    SHAPE_PLAIN, // falls through, and does the same anywhere but for a rip-relative operand
    SHAPE_JUMP,
    SHAPE_CONDITIONAL, // jcc
    SHAPE_LOOP,        // loop, loope, loopne, jrcxz, jecxz
    SHAPE_CALL,
    SHAPE_INDIRECT_JUMP,
    SHAPE_INDIRECT_CALL,
    SHAPE_RETURN,
    SHAPE_REPEAT, // a string instruction with a rep prefix
    SHAPE_GATHER, // or a scatter
    SHAPE_SYSCALL,
    SHAPE_SYSCALL_32, // int 0x80
    SHAPE_PUSH_FLAGS,
    SHAPE_POP_FLAGS, // popf, iret
    SHAPE_LOAD_SS,
    SHAPE_TRAP,    // raises SIGTRAP when it completes
    SHAPE_OTHER,   // far transfers, transactions and the like
    SHAPE_UNKNOWN, // no instruction, a cut-off one, or one that is newer than the decoder
};

static inline bool shape_is_indirect(enum shape_kind kind)
{
    return kind == SHAPE_INDIRECT_JUMP || kind == SHAPE_INDIRECT_CALL || kind == SHAPE_RETURN;
}

// General registers, numbered as in an encoding.
enum general {
    RAX,
    RCX,
    RDX,
    RBX,
    RSP,
    RBP,
    RSI,
    RDI,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    GENERAL_COUNT,
};

struct shape {
    uint16_t used, written; // general registers, a bit each
    uint16_t replaced; // the one that it sets wholly and does not otherwise use, if it is a move
    uint16_t popped;   // ret: bytes of arguments that it drops
    uint8_t kind;      // enum shape_kind
    uint8_t length;
    uint8_t head; // how many bytes precede the displacement and immediate that a template ignores
    uint8_t displacement_at, displacement_size; // of a memory operand or a branch
    uint8_t opcode;                             // its last byte
    uint8_t modrm_at;                           // 0 without a ModRM byte
    uint8_t rex;       // the W, R, X and B bits, from whichever prefix has them
    uint8_t level : 4; // enum isa_level
    uint8_t query : 4; // enum cpu_query

    bool displaces_operand : 1;
    bool rip_relative : 1;
    bool loads_address : 1; // a 64-bit lea
    bool short_addresses : 1;
    bool uses_fs : 1, uses_gs : 1;
    bool pinned : 1;          // cannot be run from a copy
    bool may_change_code : 1; // it stores, or makes the code that other threads have stored count
    bool may_fault : 1;
    bool may_be_masked : 1; // its record says whether it is: see op_is_masked
    // Of the flags that `inc` changes: whether it reads any, and whether it always sets all.
    bool reads_flags : 1, replaces_flags : 1;
    bool keeps_carry : 1; // it is `inc` or `dec`
};

// Whether it sets the flags that `inc` changes, with no way for anything to see their old values.
static inline bool shape_kills_flags(const struct shape *shape)
{
    return shape->replaces_flags && !shape->may_fault && !shape->pinned;
}

static inline int32_t shape_displacement(const struct shape *shape, const uint8_t *bytes)
{
    int32_t value = 0;

    if (shape->displacement_size == 1)
        return (bytes[shape->displacement_at] ^ 0x80) - 0x80;
    if (shape->displacement_size)
        memcpy(&value, bytes + shape->displacement_at, sizeof value);
    return value;
}

// The general register that its ModRM byte names in place of a memory operand.
static inline enum general shape_rm_register(const struct shape *shape, const uint8_t *bytes)
{
    return (bytes[shape->modrm_at] & 7) | (shape->rex & 1) << 3;
}

struct shape shape_of(const uint8_t *bytes, size_t size);
