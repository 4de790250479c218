// A stop is several times quicker if the tracer and the thread take turns on one CPU. A repeatable
// run has one thread going at a time, and the program cannot see its real affinity. So while stops
// come thick and fast, all are pinned to one CPU. That only changes how long the run takes.
#pragma once

#include <sched.h>

#include "engine/task/task.h"

// Zeroed, it has pinned nothing.
struct one_cpu {
    cpu_set_t shared, programs, ours; // the one CPU; the program's own affinity; the tracer's own
    uint64_t pinned_at;               // in real time; 0 while the tracer is not pinned

    // Since the last decision.
    uint64_t decided_at, requests_before;
    unsigned stops;
};

// Counts stops of the running thread, other than those at which it asks for a translation.
void one_cpu_note_stops(const struct thread *thread, unsigned count);

// For a thread that is about to run: decides anew if that is due, and moves the thread to match.
void one_cpu_place(struct thread *thread);

// Gives a thread that is let go its own affinity back.
void one_cpu_release(struct thread *thread);
// Gives the tracer its own back.
void one_cpu_end(struct run *run);
