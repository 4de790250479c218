// A lane's passages. The thread fills one block while we deliver the other.
#pragma once

#include "engine/cache/lane.h"

struct passages {
    uint64_t *words;
    size_t count;
    bool has_times;
};

void ring_init(struct lane *lane);
bool ring_is_full(const struct lane *lane);

// What the thread has written since the last call. It may be running.
struct passages ring_take(struct lane *lane);

// The same, for a thread that is stopped or waiting for an answer; it goes on in the other block.
// The result must be delivered before the next turn.
struct passages ring_turn(struct lane *lane);
