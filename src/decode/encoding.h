// What the bytes up to an instruction's opcode say, which needs no table of instructions.
#pragma once

#include "decode/prefixes.h"

enum scheme { SCHEME_LEGACY, SCHEME_VEX, SCHEME_EVEX };
enum opcode_map { MAP_PRIMARY, MAP_0F, MAP_0F38, MAP_0F3A };

struct encoding {
    struct prefixes prefixes;
    enum scheme scheme;
    uint8_t map; // enum opcode_map, or a later one
    uint8_t opcode;
    uint8_t modrm_offset; // where the ModRM byte is, if there is one
    bool wide;            // the W bit
    uint8_t vector_size;  // in bytes, of VEX
    uint8_t mask;         // of EVEX: the number of a k register, or 0
    bool zeroing;         // of EVEX: lanes that are masked off are cleared, not kept
};

// `bytes` must hold a whole instruction.
struct encoding encoding_read(const uint8_t *bytes, size_t length);

static inline bool encoding_is_x87(const struct encoding *encoding)
{
    return encoding->map == MAP_PRIMARY && (encoding->opcode & 0xf8) == 0xd8;
}

// The opcode together with its map, for a `switch`.
static inline unsigned whole_opcode(const struct encoding *encoding)
{
    return encoding->map << 8 | encoding->opcode;
}

#define AFTER_0F(opcode) (MAP_0F << 8 | (opcode))
#define AFTER_0F38(opcode) (MAP_0F38 << 8 | (opcode))
