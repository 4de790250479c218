// Running the program's own instructions at another address.
#pragma once

#include "engine/cache/translate/emitter.h"

// Writes an instruction that falls through.
void relocate_instr(struct emitter *emitter, struct fragment *fragment, unsigned index);

// Loads the target of an indirect jump or call into r11, which is spilled but still intact.
void relocate_branch_target(struct emitter *emitter, const struct code *code);
