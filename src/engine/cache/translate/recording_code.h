// Code that records path records. Each value is put aside in the context as it becomes known, and
// the exit copies those of its path into the ring. A thread that stops in between has them all at
// hand.
#pragma once

#include "engine/cache/translate/emitter.h"

// The path along a fragment's first instructions, or NULL if the sink has no use for it.
// `taken` is about the last of them.
const struct path *recorded_path(const struct cache *cache, const struct fragment *fragment,
                                 unsigned done, bool taken, bool unfinished);

// Puts aside what must be known before an instruction runs.
void record_before_instr(struct emitter *emitter, struct fragment *fragment, unsigned index);

// Copies an exit's path record into the ring, through rcx and `scratch`. The last instruction
// commits.
void record_into_ring(struct emitter *emitter, const struct path *path, enum general scratch);

// Leaves 0 in rcx unless the ring is full.
void record_test_ring(struct zone *out);

// Stores the time stamp count slot, with rax and rdx spilled.
void record_time(struct zone *out, uint32_t slot);

// The most that record_into_ring writes.
static inline uint32_t record_most_bytes(const struct path *path)
{
    return path ? 80 + 17 * path->words : 0;
}
