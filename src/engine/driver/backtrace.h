// Tells the sink of the frames that a thread had when we attached, which it finds by unwinding.
#pragma once

#include "engine/task/task.h"

// The thread is settled, and the maps are current. The first stack that cannot be followed to its
// end gets a note.
void backtrace_describe(struct thread *thread);
