// Code that can change with no system call compares its own bytes before it runs them.
// Write-protecting it instead would make the program's own `read` into it fail.
#pragma once

#include "engine/cache/emitter.h"

// How many bytes are to be compared before that leg: up to where a store could change the next
// ones, or a branch could make them irrelevant. 0 if they are compared already, or cannot change.
unsigned guard_size(const struct fragment *fragment, unsigned index);

// Borrows the registers that comparing them takes.
void guard_borrow(struct emitter *emitter, struct fragment *fragment, unsigned index);

// Compares them, and jumps to `stale` if they differ.
void guard_emit(struct emitter *emitter, struct fragment *fragment, unsigned index, uint32_t stale);
