// A step is quicker when the tracer and the thread take turns on one CPU. A program learns its
// affinity only through system calls, so a lone thread may be pinned between two of them.
#pragma once

#include "engine/task/task.h"

// Before each step. Pins the thread and ourselves once it has made a good many in a row.
void cpu_share_step(struct thread *thread);

// Gives both their own affinity back. Needed before any thread does anything but step.
void cpu_share_end(void);
