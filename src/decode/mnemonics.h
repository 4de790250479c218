// The names of instructions and of their extensions.
#pragma once

#include <stdbool.h>

#include "decode/encoding.h"

// Intel's name for a mnemonic that has several: "jz" for "je", "shl" for "sal". Returns `mnemonic`
// itself if it is already that name.
const char *mnemonic_canonical(const char *mnemonic);

// The extension that brought an MMX, SSE or AVX instruction. Searches a whole table.
const char *mnemonic_vector_extension(const char *mnemonic, const struct encoding *encoding,
                                      bool only_mmx_registers, bool has_memory);
