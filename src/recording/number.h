// A number in as few bytes as hold it. The lowest set bit of the first byte says how many follow,
// so that neither direction has a branch that depends on the program's data.
#pragma once

#include <stdint.h>
#include <string.h>

enum { LONGEST_NUMBER = 9 };

// Returns the number's end. It may overwrite LONGEST_NUMBER bytes.
static inline uint8_t *number_store(uint8_t *at, uint64_t number)
{
    if (__builtin_expect(number >> 56 != 0, 0)) {
        *at = 0;
        memcpy(at + 1, &number, sizeof number);
        return at + LONGEST_NUMBER;
    }

    uint64_t marked = 2 * number + 1;
    unsigned top_bit = 63 ^ __builtin_clzll(number | 1), more = top_bit * 37 >> 8; // divided by 7
    marked <<= more;
    memcpy(at, &marked, sizeof marked);
    return at + more + 1;
}

// Moves *at past the number. It may read LONGEST_NUMBER bytes.
static inline uint64_t number_load(const uint8_t **at)
{
    uint64_t bytes;

    memcpy(&bytes, *at, sizeof bytes);
    if (__builtin_expect(!(uint8_t)bytes, 0)) {
        memcpy(&bytes, *at + 1, sizeof bytes);
        *at += LONGEST_NUMBER;
        return bytes;
    }

    unsigned more = __builtin_ctzll(bytes);
    *at += more + 1;
    return bytes << (56 - 8 * more) >> (57 - 7 * more);
}

// 0, -1, 1, -2 become 0, 1, 2, 3.
static inline uint64_t fold_sign(uint64_t difference)
{
    return difference << 1 ^ -(difference >> 63);
}

static inline uint64_t unfold_sign(uint64_t number)
{
    return number >> 1 ^ -(number & 1);
}
