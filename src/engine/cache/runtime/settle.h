// Recovers the program's exact state from a thread that has stopped in translated code.
#pragma once

#include "engine/cache/translate/state_map.h"
#include "engine/task/task.h"

// Turns thread->regs, taken at a place where `state` holds, into the program's registers. Tallies
// what the thread has completed since it last raised a count slot.
void settle_at(struct thread *thread, const struct state_entry *state);

// Sets the arithmetic flags from the rax that x86_flags_to_rax has left.
void settle_flags(struct user_regs_struct *regs, uint64_t saved);
