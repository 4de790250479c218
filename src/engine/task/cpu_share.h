// A step is quicker when the tracer and the thread take turns on one CPU. A program learns its
// affinity only through system calls, so a lone thread may be pinned between two of them.
#pragma once

#include <sched.h>
#include <stdbool.h>

// Zeroed, it has pinned nothing.
struct cpu_share {
    unsigned steps;                  // consecutive steps so far
    pid_t tid;                       // 0 unless a thread is pinned
    cpu_set_t shared, threads, ours; // the one CPU; the thread's own affinity; the tracer's own
};

// Before each step. Pins the thread and ourselves once it has made a good many in a row, provided
// that it `is_alone`: another thread of the program could be watching.
void cpu_share_step(struct cpu_share *share, pid_t tid, bool is_alone);
// Gives both their own affinity back. Needed before any thread does anything but step.
void cpu_share_end(struct cpu_share *share);
