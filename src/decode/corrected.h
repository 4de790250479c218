// The record from Capstone and its corrections. Nothing on this path calls Zydis.
#pragma once

#include <stddef.h>

#include "decode/draft.h"

// Fills an empty draft, but for its bytes and flops. False, with the draft untouched, if Capstone
// rejects the encoding or cannot describe it.
bool corrected_describe(const uint8_t *bytes, size_t size, struct draft *draft);
