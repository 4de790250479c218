// Code that can change with no system call compares its own bytes before it runs them.
// Write-protecting it instead would make the program's own `read` into it fail.
//
// A path is compared a stretch at a time: up to where a store could change the next bytes, or to a
// branch, unless the path is hot. `cmp` is much the cheapest way, but changes the flags. So
// a stretch has two guards: one at its start, which does without, for the bytes up to an
// instruction that kills the flags; and one in front of that instruction for the rest.
#pragma once

#include "engine/cache/translate/emitter.h"

// State map entries the instructions that have a guard in front.
void guard_place(struct fragment *fragment);

// Spills rcx and then r11, each under a state map entry of its own: see entry.h.
void guard_spill(struct emitter *emitter);

// Writes that instruction's guard, after guard_spill. It jumps to `stale` if a byte differs.
void guard_emit(struct emitter *emitter, const struct fragment *fragment, unsigned index,
                uint32_t stale);
