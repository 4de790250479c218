// Whether a thread is inside a chosen function, on whichever stacks it runs.
//
// A function's region lasts until a return or an indirect jump leaves rsp above its entry value on
// the same stack. A move to a stack that the thread has not come from, for a signal handler or a
// coroutine, is like a call: the region goes on there. A move back is like a return, except that
// the regions on the stacks that are left are suspended until some thread comes to them again.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "util/array.h"

struct stack {
    uint64_t low, top; // rsp when the thread left it, or 0 if unknown; the highest that it has been
    uint64_t entry;    // rsp at the entry of its outermost region, or 0
    uint64_t loaded_from; // rsp before a load whose result is yet to be seen, or 0
    bool of_handler;
};

typedef ARRAY(struct stack) stack_list;

// Zeroed, it is a thread outside any region, on a stack of which nothing is known.
struct stacks {
    bool inside;
    bool outer_open; // one of the outer stacks has a region
    struct stack current;
    stack_list outer;      // those that the thread has come from, the last one last
    stack_list *suspended; // its process's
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

// The same two, with no copy.
void stacks_enter(struct stacks *stacks, uint64_t rsp);
void stacks_leave(struct stacks *stacks, uint64_t rsp);

// With the result of the load at `loaded_from`. `inside` follows at the next return or indirect
// jump.
void stacks_land(struct stacks *stacks, uint64_t to);

void stacks_enter_handler(struct stacks *stacks, uint64_t rsp);

// At a system call, which ends a handler if it is made where that has returned to.
void stacks_end_handler(struct stacks *stacks, uint64_t rsp);

// For a thread that goes on in the frames of its parent.
void stacks_inherit(struct stacks *stacks, const struct stacks *parent);

void stack_list_copy(stack_list *copy, const stack_list *list);
