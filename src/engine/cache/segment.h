// Memory that we share with the program: a System V segment, which takes no descriptor of the
// program's, works in a non-dumpable process, and is not inherited by its children.
#pragma once

#include "engine/task.h"

struct segment {
    void *ours;
    uint64_t theirs;
    size_t size;
};

// Makes a segment of that size and attaches it at `theirs`, through a settled thread; `flags` are
// shmat's. We get it writable at `ours`, or anywhere if that is NULL.
bool segment_attach(struct segment *segment, struct thread *thread, int flags);

// Makes it appear at one more address in the program, in place of what is there.
bool segment_repeat(const struct segment *segment, struct thread *thread, uint64_t address);

// Detaches it from the program, through a settled thread.
void segment_withdraw(const struct segment *segment, struct thread *thread);

// Detaches it from us.
void segment_finish(struct segment *segment);
