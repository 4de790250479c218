// Protocol Buffers' wire format, as far as pprof needs it.
#pragma once

#include <stdint.h>

#include "util/array.h"

// An encoded message, or the items of a packed field. Zeroed, it is empty.
typedef ARRAY(uint8_t) proto_bytes;

enum { PROTO_VARINT_SIZE = 10 }; // at most

static inline void proto_put_varint(proto_bytes *bytes, uint64_t value)
{
    ARRAY_RESERVE(*bytes, bytes->count + PROTO_VARINT_SIZE);
    for (; value >= 0x80; value >>= 7)
        bytes->items[bytes->count++] = (uint8_t)(value | 0x80);
    bytes->items[bytes->count++] = (uint8_t)value;
}

static inline void proto_put_number(proto_bytes *message, unsigned field, uint64_t value)
{
    proto_put_varint(message, field << 3);
    proto_put_varint(message, value);
}

static inline void proto_put_bytes(proto_bytes *message, unsigned field, const void *bytes,
                                   size_t size)
{
    proto_put_varint(message, field << 3 | 2);
    proto_put_varint(message, size);
    ARRAY_SPLICE(*message, message->count, 0, bytes, size);
}

// Adds a message or a packed field, and leaves `inner` empty for the next.
static inline void proto_move(proto_bytes *message, unsigned field, proto_bytes *inner)
{
    proto_put_bytes(message, field, inner->items, inner->count);
    inner->count = 0;
}
