#include "decode/encoding.h"

struct encoding encoding_read(const uint8_t *bytes, size_t length)
{
    struct encoding encoding = {.prefixes = prefixes_read(bytes, length)};
    const uint8_t *at = bytes + encoding.prefixes.length;

    encoding.wide = encoding.prefixes.rex & 8;
    switch (at[0]) {
    case 0x0f:
        encoding.map = at[1] == 0x38 ? MAP_0F38 : at[1] == 0x3a ? MAP_0F3A : MAP_0F;
        at += encoding.map == MAP_0F ? 1 : 2;
        break;
    case 0xc5:
        encoding.scheme = SCHEME_VEX;
        encoding.map = MAP_0F;
        encoding.vector_size = at[1] & 4 ? 32 : 16;
        at += 2;
        break;
    case 0xc4:
        encoding.scheme = SCHEME_VEX;
        encoding.map = at[1] & 0x1f;
        encoding.wide = at[2] & 0x80;
        encoding.vector_size = at[2] & 4 ? 32 : 16;
        at += 3;
        break;
    case 0x62:
        encoding.scheme = SCHEME_EVEX;
        encoding.map = at[1] & 0xf;
        encoding.wide = at[2] & 0x80;
        encoding.zeroing = at[3] & 0x80;
        encoding.mask = at[3] & 7;
        at += 4;
        break;
    default:
        break;
    }
    encoding.opcode = *at;
    encoding.modrm_offset = at + 1 - bytes;
    return encoding;
}
