// The stacks of the live tree as plugins see them, through xtrace_stack(). A stack's frames are
// made when it is first asked for.
#pragma once

#include <xtrace/counter.h>

#include "analysis/calls/walk.h"
#include "analysis/places/namesakes.h"
#include "util/pool.h"

struct viewed_node {
    bool is_made;
    const struct xtrace_frame *frame;
};

// Zeroed but for the first two, it is ready.
struct stack_view {
    const struct walk_shared *shared;
    const uint32_t *node;             // of the tally or the events in hand
    ARRAY(struct viewed_node) viewed; // by node
    ARRAY(uint32_t) pending;          // the nodes on the way up to one that has been viewed
    struct namesakes namesakes;
    struct pool pool;
};

// For when the nodes get other indices.
void stack_view_forget(struct stack_view *view);
void stack_view_finish(struct stack_view *view);
