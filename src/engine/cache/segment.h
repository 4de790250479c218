// Memory that we share with the program: a System V segment, which takes no descriptor of the
// program's, works in a non-dumpable process, and is not inherited by its children.
#pragma once

#include "engine/task.h"

struct segment {
    void *ours;
    uint64_t theirs;
    size_t size;
};

// Makes a segment of that size and attaches it at `theirs`, through a settled thread: as code if
// `executable`, and otherwise as data. We get it writable at `ours`, or anywhere if that is NULL.
bool segment_attach(struct segment *segment, struct thread *thread, bool executable);

// Detaches it from the program, through a settled thread.
void segment_withdraw(const struct segment *segment, struct thread *thread);

// Detaches it from us.
void segment_finish(struct segment *segment);
