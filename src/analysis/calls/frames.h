// The frames on one of the program's stacks. A frame ends when rsp rises above its return address,
// whether by a return, a longjmp or an exception.
#pragma once

#include "analysis/calls/frame_labels.h"
#include "tables/stack_tree.h"

struct frame {
    uint64_t rsp;   // at its entry: where its return address lies. Tail calls share it.
    uint32_t node;  // the call stack that ends with it; its caller's, if it has NO_LABEL
    uint32_t label; // of its function
};

struct function;

enum frames_kind {
    FRAMES_OWN,      // of a thread, a coroutine or a goroutine
    FRAMES_BORROWED, // a function has moved rsp here, for the functions that it calls
    FRAMES_HANDLER,  // of a signal handler
};

struct frames {
    // The first is no frame. It never ends, and its node is the one that the others lie under.
    struct frame *bottom, *top, *limit;
    uint64_t loaded_from;          // rsp before a load whose result is yet to be seen, or 0
    const struct function *loader; // that made the load
    enum frames_kind kind;
    uint64_t low;  // rsp when its thread left it, or 0 if unknown
    uint64_t high; // the highest rsp known to be on it
    // What a handler has interrupted, or the function that borrows has left; or NULL. It is owned.
    struct frames *outer;
    const struct xtrace_thread *left_by;
    struct frames *next, **link; // in the list of all
};

// The new stack has no frames, and joins the list at `all`.
struct frames *frames_create(struct frames **all, enum frames_kind kind, uint64_t high,
                             uint32_t base);
// These two take the outer stacks too, and accept NULL.
struct frames *frames_copy(struct frames **all, const struct frames *frames);
void frames_destroy(struct frames *frames);

static inline bool frames_are_none(const struct frames *frames)
{
    return frames->top == frames->bottom;
}

// Whether rsp may point at that address without the thread having left this stack.
static inline bool frames_hold(const struct frames *frames, uint64_t rsp)
{
    return frames->low <= rsp && rsp <= frames->high;
}

void frames_push(struct frames *frames, struct frame frame);

// Ends the frames whose return addresses lie below rsp.
static inline void frames_end_below(struct frames *frames, uint64_t rsp)
{
    while (frames->top->rsp < rsp)
        frames->top--;
}

// The same while code runs that has not returned. The outermost frame stays: its function has only
// popped more than it pushed, as _start does.
void frames_catch_up(struct frames *frames, uint64_t rsp);

// The stack has been copied `distance` bytes higher, modulo 2^64.
void frames_shift(struct frames *frames, uint64_t distance);
