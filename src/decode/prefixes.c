#include "decode/prefixes.h"

#include "decode/registers.h"

struct prefixes prefixes_read(const uint8_t *bytes, size_t size)
{
    struct prefixes prefixes = {.address_size = 8};

    for (; prefixes.length < size; prefixes.length++) {
        uint8_t byte = bytes[prefixes.length];

        switch (byte) {
        case 0x40 ... 0x4f:
            prefixes.rex = byte;
            continue;
        case 0x64:
            prefixes.segment = REGISTER_FS;
            break;
        case 0x65:
            prefixes.segment = REGISTER_GS;
            break;
        case 0x66:
            prefixes.operand_size = true;
            break;
        case 0x67:
            prefixes.address_size = 4;
            break;
        case 0xf2:
        case 0xf3:
            prefixes.repeat = byte;
            break;
        case 0x26: // es
        case 0x2e: // cs
        case 0x36: // ss
        case 0x3e: // ds
        case 0xf0: // lock
            break;
        default:
            return prefixes;
        }
        prefixes.rex = 0;
    }
    return prefixes;
}
