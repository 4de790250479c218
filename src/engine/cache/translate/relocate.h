// Running the program's own instructions at another address.
#pragma once

#include "engine/cache/translate/emitter.h"

// Writes an instruction that falls through.
void relocate_instr(struct emitter *emitter, struct fragment *fragment, unsigned index);
