// From a place in translated code back to the program.
#pragma once

#include "engine/cache/state.h"

// Makes thread->regs, which are those at `mark`, the program's, and tallies what the thread has
// completed since it last raised a counter.
void settle_at(struct thread *thread, const struct mark *mark);
