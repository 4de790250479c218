// Follows goroutines from thread to thread, and from one copy of their stack to the next.
//
// Addresses cannot tell them apart: the runtime moves a stack to grow or shrink it, also while its
// goroutine is parked, and hands the old place to another. So a goroutine goes by the address of
// its `g`, and its stack is shifted by the distance between where it left off and where it goes on.
// What the runtime does on the system stack is a call by the goroutine, up to the scheduler.
#pragma once

#include "analysis/regions/go_runtime.h"
#include "analysis/regions/stacks.h"

// Where a goroutine is to go on, unless it recovers from a panic or has ended.
struct resume_point {
    uint64_t rip, rsp;
};

// A process's goroutines that have left their threads. Zeroed, there are none.
struct parked_goroutines {
    struct map all; // by `g`; by rsp for one that was running when we attached
    size_t inside;  // how many of them have a region open
};

// What one thread knows. It starts zeroed, but for `parked`.
struct go_thread {
    struct parked_goroutines *parked;
    uint64_t goroutine, chosen; // the `g` that it last resumed, and the next one; 0 if unknown
    struct resume_point left_at;
};

// Before the instruction of a turn, with the values of its PROBE_ENTRY if the turn has that.
void goroutines_turn(struct go_thread *thread, struct stacks *stacks, enum go_turn turn,
                     uint64_t rsp, const uint64_t *values);

// After the jump of GO_RESUME.
void goroutines_resume(struct go_thread *thread, struct stacks *stacks, struct resume_point at);

// Leaves it empty and ready for use.
void parked_goroutines_finish(struct parked_goroutines *parked);
