#include "path/value.h"

#include <string.h>

void strings_add(struct strings *strings, const struct string_part *part)
{
    __typeof__(*strings->bytes) *bytes = &strings->bytes[part->operand];

    if (part->is_first) {
        strings->addresses[part->operand] = part->address;
        bytes->count = 0;
    }
    ARRAY_RESERVE(*bytes, bytes->count + part->size);
    if (part->size)
        memcpy(bytes->items + bytes->count, part->bytes, part->size);
    bytes->count += part->size;
}

const uint8_t *strings_find(const struct strings *strings, unsigned operand, uint64_t address,
                            size_t size)
{
    uint64_t offset = address - strings->addresses[operand], count = strings->bytes[operand].count;

    return offset < count && size <= count - offset ? strings->bytes[operand].items + offset : NULL;
}

void strings_finish(struct strings *strings)
{
    for (unsigned i = 0; i < MOST_STRINGS; i++)
        ARRAY_FINISH(strings->bytes[i]);
}
