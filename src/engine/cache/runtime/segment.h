// Memory that we share with the program: a System V segment, which takes no descriptor of the
// program's, works in a non-dumpable process, and is not inherited by its children.
#pragma once

#include "engine/task/task.h"
#include "util/array.h"

struct segment {
    void *ours;      // its address in the tracer
    uint64_t theirs; // its address in the program
    size_t size;
    int id, flags; // shmget's result, and shmat's flags in the program
};

typedef ARRAY(struct segment) segment_list;

// Makes a segment of that size and attaches it at `theirs`, through a settled thread; `flags` are
// shmat's. We get it writable at `ours`, or anywhere if that is NULL. On failure, the run's
// `why_no_memory` has the cause.
bool segment_attach(struct segment *segment, struct thread *thread, int flags);

// Attaches segments that lie side by side, lowest first, in another address space and at the same
// addresses. It must be in our IPC namespace. After a failure, none is left there.
bool segments_attach_again(const struct segment *segments, size_t count, struct thread *thread);

// Maps the segment at one more address in the program, in place of what is there.
bool segment_repeat(const struct segment *segment, struct thread *thread, uint64_t address);

// Writes to the run's `why_no_memory` that `call` failed with `result`, a negated errno. Returns
// false.
bool segment_give_up(const struct thread *thread, const char *call, long result);

// Detaches it from us.
void segment_finish(struct segment *segment);
