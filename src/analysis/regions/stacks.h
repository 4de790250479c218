// Whether a thread is inside a chosen function, on whichever stacks it runs.
//
// A function's region lasts until a return or an indirect jump leaves rsp above its entry value on
// the same stack. A move to a stack that the thread has not come from, for a signal handler or a
// coroutine, is like a call: the region goes on there. A move back is like a return, except that
// the regions on the stacks that are left are suspended until some thread comes to them again.
//
// A stack that its runtime may move is never suspended or found by its address: goroutines.h says
// which one a thread is on. Every move from it is a call.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/array.h"

enum stack_kind {
    STACK_PLAIN,
    STACK_HANDLER,  // a signal handler's frames
    STACK_MOVABLE,  // a goroutine's
    STACK_CALLBACK, // more frames on the thread's movable stack, called from a plain one
};

// What a load of rsp means if it leads off the stack.
enum load_kind {
    LOAD_UNKNOWN, // the address will tell
    LOAD_RETURNS, // to an outer stack
    LOAD_RETURNS_TO_MOVABLE,
    LOAD_CALLS_BACK,
};

struct stack {
    // `low` is rsp when the thread left this stack, or 0 if unknown. `top` is the highest rsp seen.
    uint64_t low, top;
    uint64_t entry;       // rsp at the entry of its outermost region, or 0
    uint64_t loaded_from; // rsp before a load whose result is yet to be seen, or 0
    enum load_kind load;  // what the load at `loaded_from` means
    enum stack_kind kind;
};

static inline bool stack_holds(const struct stack *stack, uint64_t rsp)
{
    return stack->low <= rsp && rsp <= stack->top;
}

static inline bool stack_can_move(const struct stack *stack)
{
    return stack->kind == STACK_MOVABLE || stack->kind == STACK_CALLBACK;
}

// Notes that the stack's frames have been copied `distance` bytes higher, modulo 2^64.
void stack_shift(struct stack *stack, uint64_t distance);

typedef ARRAY(struct stack) stack_list;

// Zeroed, it is a thread outside any region, on a stack of which nothing is known.
struct stacks {
    bool inside;     // the thread is in a region
    bool outer_open; // one of the outer stacks has a region
    struct stack current;
    stack_list outer;            // the stacks that the thread has come from, the most recent last
    struct suspended *suspended; // its process's
};

// rsp has been found above the top of the current stack, with no load to explain it.
void stacks_rise(struct stacks *stacks, uint64_t rsp);

// A copy of what entries and returns look at, for a loop to keep in registers.
struct region {
    uint64_t top, entry;
    bool inside, outer_open;
};

static inline struct region stacks_region(const struct stacks *stacks)
{
    return (struct region){stacks->current.top, stacks->current.entry, stacks->inside,
                           stacks->outer_open};
}

static inline bool region_equals(const struct region *one, const struct region *other)
{
    return one->top == other->top && one->entry == other->entry && one->inside == other->inside;
}

static inline void stacks_set_region(struct stacks *stacks, struct region region)
{
    stacks->current.entry = region.entry;
    stacks->inside = region.inside;
}

static inline void region_reach(struct region *region, struct stacks *stacks, uint64_t rsp)
{
    if (__builtin_expect(rsp > region->top, false)) {
        stacks_set_region(stacks, *region);
        stacks_rise(stacks, rsp);
        *region = stacks_region(stacks);
    }
}

// At a chosen function's first instruction.
static inline void region_enter(struct region *region, struct stacks *stacks, uint64_t rsp)
{
    region_reach(region, stacks, rsp);
    if (rsp > region->entry)
        region->entry = rsp;
    region->inside = true;
}

// With rsp as a return or an indirect jump has left it.
static inline void region_leave(struct region *region, struct stacks *stacks, uint64_t rsp)
{
    region_reach(region, stacks, rsp);
    if (rsp > region->entry)
        region->entry = 0;
    region->inside = region->entry || region->outer_open;
}

// As region_enter and region_leave, for a caller that keeps no struct region.
void stacks_enter(struct stacks *stacks, uint64_t rsp);
void stacks_leave(struct stacks *stacks, uint64_t rsp);

// Gives the value that the pending load (see `loaded_from`) has put in rsp. `inside` is updated
// only at the next return or indirect jump.
void stacks_land(struct stacks *stacks, uint64_t to);

// The last of the outer stacks that can move, or NULL.
const struct stack *stacks_last_movable(const struct stacks *stacks);

// Moves back to the stack that stacks_last_movable gives, which has been shifted by `distance`, or
// further out to the stack that holds `rsp`.
void stacks_return_to_movable(struct stacks *stacks, uint64_t rsp, uint64_t distance);

// Makes `next` the thread's only stack, and forgets the others.
void stacks_switch(struct stacks *stacks, struct stack next);

void stacks_enter_handler(struct stacks *stacks, uint64_t rsp);

// Call at a system call. It ends a signal handler if `rsp` is where the handler's return left it.
void stacks_end_handler(struct stacks *stacks, uint64_t rsp);

// For a thread that goes on in the frames of its parent.
void stacks_inherit(struct stacks *stacks, const struct stacks *parent);

void stack_list_copy(stack_list *copy, const stack_list *list);
