// From a place in translated code back to the program.
#pragma once

#include "engine/cache/translate/state_map.h"
#include "engine/task/task.h"

// Makes thread->regs, which are those at `state map entry`, the program's, and tallies what the
// thread has completed since it last raised a count slot.
void settle_at(struct thread *thread, const struct state_entry *state);
