// The record from Zydis, for the encodings that Capstone rejects or cannot describe.
#pragma once

#include <stddef.h>

#include "decode/draft.h"

// Fills an empty draft, but for its bytes and flops. False, with the draft untouched, for unknown
// bytes.
bool zydis_describe(const uint8_t *bytes, size_t size, struct draft *draft);

// False if the bytes are unknown or the text does not fit.
bool zydis_format(const struct xtrace_op *op, uint64_t address, char *text, size_t size);

void zydis_version(int *major, int *minor);
