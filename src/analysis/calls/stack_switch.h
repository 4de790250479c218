// Which stack a thread is on, through coroutines, signal handlers and goroutines.
//
// A load of rsp may be a longjmp, an alloca or a switch to another stack. That is decided at the
// next call, return or jump, by where rsp has landed.
#pragma once

#include "analysis/calls/frames.h"

// The stacks of a process that no thread is on. Zeroed, it has none.
struct idle_stacks {
    void *by_address;      // a tsearch tree, by `high`
    struct map goroutines; // by `g`, since Go moves stacks; by rsp for one that we have attached to
};

struct thread_stacks {
    const struct xtrace_thread *thread;
    struct frames *current;
    struct idle_stacks *idle;   // its process's
    struct frames **all;        // the list that new stacks join
    uint64_t goroutine, chosen; // the `g` that it last resumed, and the next one; 0 if unknown
    bool may_have_moved;        // the pending load leads to Go's system stack, or back from it
    bool took_anothers;         // the last switch was to a stack that another thread had left
};

enum arrival {
    ARRIVES_BY_CALL,
    ARRIVES_BY_INNER_JUMP, // a direct one, or one that stays in its function
    ARRIVES_AT_ENTRY,      // by a jump or a return to a function's first instruction
    ARRIVES_ELSEWHERE,
};

// Follows the pending load (see `loaded_from`). `rsp` is the value before a call, or after a jump
// or a return. If that is on no known stack, the thread gets one with no frames, which lies under
// the node `here` if it has been borrowed.
void stack_switch_land(struct thread_stacks *stacks, uint64_t rsp, enum arrival arrival,
                       uint32_t here);

// For a stack with no frames: goes back to the one that it was borrowed from, if `rsp` is there, as
// after a function that used alloca.
void stack_switch_rise(struct thread_stacks *stacks, uint64_t rsp);

void stack_switch_enter_handler(struct thread_stacks *stacks, uint64_t rsp, uint32_t here);
// At a system call. True if it ends a handler, going by where the handler's return has left `rsp`.
bool stack_switch_end_handler(struct thread_stacks *stacks, uint64_t rsp);

// The goroutine leaves its thread, which goes on under `here`. `caller` is where it is to go on.
void stack_switch_park(struct thread_stacks *stacks, uint64_t rsp, uint64_t caller, uint32_t here);
// The thread jumps to `target` in the `chosen` goroutine.
void stack_switch_resume(struct thread_stacks *stacks, uint64_t rsp, uint64_t target,
                         enum arrival arrival);

// For a forked child. Go's children only exec, so goroutines are left out.
void idle_stacks_copy(struct idle_stacks *copy, const struct idle_stacks *idle,
                      struct frames **all);
// Leaves it empty and ready for use.
void idle_stacks_finish(struct idle_stacks *idle);
