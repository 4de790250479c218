// Stores many differences at once, each as a number (number.h) with its sign folded in.
#pragma once

#include <stddef.h>
#include <stdint.h>

// So many bytes past the result may be overwritten.
enum { DIFFERENCES_SLACK = 64 };

// Returns the end of the numbers. It takes eight at a time on a CPU with AVX-512's VBMI2.
uint8_t *differences_store(uint8_t *at, const uint64_t *differences, size_t count);
// The same bytes, on any CPU.
uint8_t *differences_store_each(uint8_t *at, const uint64_t *differences, size_t count);
