// The ring: the two blocks of a thread's context that hold its path records. The thread fills one
// while we deliver the other.
#pragma once

#include "engine/cache/runtime/thread_context.h"

struct ring_records {
    uint64_t *words;
    size_t count;
    size_t timed_from,
        timed_to; // the path records that hold a time begin at these words or between
};

void ring_init(struct thread_context *context);
bool ring_is_full(const struct thread_context *context);

// What the thread has written since the last call. It may be running.
struct ring_records ring_take(struct thread_context *context);

// As ring_take, for a thread that is waiting for an answer. If its block is full, it then goes on
// in the other. The result must be delivered before the next call.
struct ring_records ring_collect(struct thread_context *context);
// Gives the sink what has been taken: path records, or the reports of the inline models.
void ring_deliver(struct thread_context *context, struct ring_records records);
