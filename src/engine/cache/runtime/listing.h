// --debug=code: a translation, disassembled beside the program's instructions.
#pragma once

#include <stdio.h>

#include "engine/cache/translate/fragment.h"

// For a fragment that has just been written, up to the place `end`.
void listing_write(FILE *out, const struct arena *arena, const struct fragment *fragment,
                   uint32_t end);
