// Short programs that, between them, make the translator emit every sequence that it has.
#pragma once

// The image is two pages of code and one of data, and a page that cannot be read follows it.
#define CODE_BYTES 8192
#define IMAGE_BYTES 12288
// A second copy lies this far on, where a lookup by the low bits takes it for the first.
#define TWIN_DISTANCE 0x100000

// Where the image lies, which decides how operands relative to rip are reached.
#define NEAR 0     // within reach of the cache
#define LOW 1      // within reach of an absolute address
#define FAR 2      // out of reach
#define WRITABLE 3 // and its code can change
#define PLACES 4

// What a snippet needs of the CPU.
#define BASELINE 0
#define AVX2 1
#define AVX512 2 // F and VL
#define BUDGET 3 // a repeatable run, in which it does the same every time
#define FILTER 4 // likewise: one of those of filter_digest.h

#ifndef __ASSEMBLER__
#include <stdint.h>

// Each starts with rbx at the data and rsp at its end, and ends with a fault.
struct snippet {
    const char *name;
    uint32_t offset; // in the image
    uint16_t place;
    uint16_t needs;
};

extern const uint8_t snippet_image[IMAGE_BYTES];
extern const struct snippet snippets[]; // up to one with no name
#endif
