#include "hex.h"

#include <stdlib.h>
#include <string.h>

#include "../unit.h"
#include "decode/decode.h"
#include "util/alloc.h"

const struct xtrace_op *decode_hex(const char *hex)
{
    size_t size = (strlen(hex) + 1) / 3;
    uint8_t *bytes = xcalloc(size, 1);

    for (size_t i = 0; i < size; i++)
        bytes[i] = strtoul(hex + 3 * i, NULL, 16);

    const struct xtrace_op *op = decode(&test_inventory.decoder, bytes, size);

    if (!op->undecoded && op->length != size)
        fail_msg("%s was decoded as %u bytes", hex, op->length);
    assert_memory_equal(op->bytes, bytes, op->length);
    free(bytes);
    return op;
}
