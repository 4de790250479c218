// Capstone, behind plain types.
#pragma once

#include "decode/decoder.h"
#include "decode/parsed.h"

// False if Capstone rejects the bytes, or if they name a register that no program can use.
bool capstone_parse(struct decoder *decoder, const uint8_t *bytes, size_t size,
                    struct parsed *parsed);

// Accepts NULL.
void capstone_close(struct capstone *capstone);

void capstone_version(int *major, int *minor);
