// Hashing a word at a time: begin with HASH_START, and mix each word in.
#pragma once

#include <stdint.h>

#define HASH_START UINT64_C(0x243f6a8885a308d3)

// One to one in each argument, so that a single difference always shows.
static inline uint64_t hash_mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word) * 0xbf58476d1ce4e5b9U;
    return hash ^ hash >> 29;
}
