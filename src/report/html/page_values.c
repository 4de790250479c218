#include "report/html/page_values.h"

#include <inttypes.h>
#include <zlib.h>

#include "util/escape.h"

void page_append(json_t *array, json_t *value)
{
    if (json_array_append_new(array, value))
        must_have(NULL);
}

json_t *page_count(uint64_t count)
{
    return must_have(json_sprintf("%" PRIu64, count));
}

// Without padding, which browsers do not need.
static json_t *base64(const uint8_t *bytes, size_t size)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *text = xcalloc(size / 3 + 1, 4), *end = text;
    unsigned bits = 0, bit_count = 0;

    for (size_t i = 0; i < size; i++) {
        bits = bits << 8 | bytes[i];
        for (bit_count += 8; bit_count >= 6; bit_count -= 6)
            *end++ = digits[bits >> (bit_count - 6) & 63];
    }
    if (bit_count)
        *end++ = digits[bits << (6 - bit_count) & 63];

    json_t *string = json_stringn_nocheck(text, end - text);
    free(text);
    return must_have(string);
}

json_t *page_bytes(const void *bytes, size_t size)
{
    uLongf deflated_size = compressBound(size);
    uint8_t *deflated = xcalloc(deflated_size, 1);

    if (compress2(deflated, &deflated_size, bytes, size, Z_BEST_SPEED) != Z_OK)
        must_have(NULL);

    json_t *string = base64(deflated, deflated_size);
    free(deflated);
    return string;
}

void packed_counts_add(struct packed_counts *counts, uint64_t count)
{
    for (; count >= 0x80; count >>= 7)
        ARRAY_PUSH(counts->bytes, (uint8_t)(count | 0x80));
    ARRAY_PUSH(counts->bytes, (uint8_t)count);
}

json_t *packed_counts_take(struct packed_counts *counts)
{
    json_t *string = page_bytes(counts->bytes.items, counts->bytes.count);

    ARRAY_FINISH(counts->bytes);
    return string;
}

json_t *page_series(const char *title, struct packed_counts *now, struct packed_counts *old)
{
    return PAGE_PACK("{so so so?}", "title", json_text(title), "now", packed_counts_take(now),
                     "old", old ? packed_counts_take(old) : NULL);
}
