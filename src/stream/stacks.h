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

// At a chosen function's first instruction.
static inline void stacks_enter(struct stacks *stacks, uint64_t rsp)
{
    if (__builtin_expect(rsp > stacks->current.top, false))
        stacks_rise(stacks, rsp);
    if (rsp > stacks->current.entry)
        stacks->current.entry = rsp;
    stacks->inside = true;
}

// With rsp as a return or an indirect jump has left it.
static inline void stacks_leave(struct stacks *stacks, uint64_t rsp)
{
    if (__builtin_expect(rsp > stacks->current.top, false))
        stacks_rise(stacks, rsp);
    if (rsp > stacks->current.entry)
        stacks->current.entry = 0;
    stacks->inside = stacks->current.entry || stacks->outer_open;
}

// With the result of the load at `loaded_from`. `inside` follows at the next return or indirect
// jump.
void stacks_land(struct stacks *stacks, uint64_t to);

void stacks_enter_handler(struct stacks *stacks, uint64_t rsp);

// At a system call, which ends a handler if it is made where that has returned to.
void stacks_end_handler(struct stacks *stacks, uint64_t rsp);

// For a thread that goes on in the frames of its parent.
void stacks_inherit(struct stacks *stacks, const struct stacks *parent);

void stack_list_copy(stack_list *copy, const stack_list *list);
