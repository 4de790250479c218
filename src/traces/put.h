// Text and numbers into a buffer, for records that are too many for printf.
// Each returns the end of what it put, and may spoil 16 bytes beyond that.
#pragma once

#include <emmintrin.h>
#include <stdint.h>
#include <string.h>

#define PUT_LITERAL(at, text) ((char *)mempcpy(at, text, sizeof(text) - 1))

static inline unsigned hex_length(uint64_t value)
{
    return 16 - __builtin_clzll(value | 1) / 4;
}

// With zeros before it, up to `width` digits: 16 at most.
static inline char *put_padded_hex(char *at, uint64_t value, unsigned width)
{
    unsigned length = hex_length(value) > width ? hex_length(value) : width;
    __m128i bytes = _mm_cvtsi64_si128((int64_t)__builtin_bswap64(value << (64 - 4 * length)));
    __m128i digits = _mm_unpacklo_epi8(_mm_srli_epi64(bytes, 4), bytes) & _mm_set1_epi8(0xf);
    __m128i letters = _mm_cmpgt_epi8(digits, _mm_set1_epi8(9)) & _mm_set1_epi8('a' - '0' - 10);

    _mm_storeu_si128((__m128i_u *)at, _mm_add_epi8(digits | _mm_set1_epi8('0'), letters));
    return at + length;
}

static inline char *put_hex(char *at, uint64_t value)
{
    return put_padded_hex(at, value, 1);
}

// With spaces before it, up to `width` columns: 16 at most.
static inline char *put_aligned_hex(char *at, uint64_t value, unsigned width)
{
    memset(at, ' ', 16);
    return put_hex(at + (hex_length(value) < width ? width - hex_length(value) : 0), value);
}

static inline char *put_decimal(char *at, uint64_t value)
{
    char digits[20 + 16], *end = digits + 20, *first = end;

    if (value < 10) {
        *at = (char)('0' + value);
        return at + 1;
    }
    for (; value; value /= 100) {
        unsigned pair = value % 100;

        *--first = (char)('0' + pair % 10);
        *--first = (char)('0' + pair / 10);
    }
    first += *first == '0';
    memcpy(at, first, 18);
    if (end - first > 18)
        memcpy(at, first, end - first);
    return at + (end - first);
}
