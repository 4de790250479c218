// A thread's call stack by Callgrind's rules, which are not those of --calls: a level of recursion
// is a function of its own, and collection is toggled on the way into and out of functions.
#pragma once

#include "valgrind/guest.h"

// Before a stretch that follows a transfer, or is the thread's first. `rsp` is as it is then.
void activations_arrive(struct guest_thread *thread, const struct path_stretch *stretch,
                        uint64_t rsp);

// Whether that would have nothing to do.
static inline bool activations_stay(const struct guest_thread *thread,
                                    const struct path_stretch *stretch, uint64_t rsp)
{
    const struct graph_node *node = thread->place.node;
    size_t count = thread->activations.count;

    return thread->transfer == TRANSFER_JUMP && node && node->function == stretch->function &&
           count && thread->activations.items[count - 1].rsp >= rsp && !thread->place.skipping &&
           !thread->process->guest->settings->collect_jumps;
}

// The thread's next instruction is the first of a signal handler.
void activations_enter_handler(struct guest_thread *thread, uint64_t rsp);
// Whether a system call that is made with this rsp ends a handler.
bool activations_is_sigreturn(const struct guest_thread *thread, uint64_t rsp);
// After such a call.
void activations_end_handler(struct guest_thread *thread, uint64_t rsp);

// Ends all calls, and leaves the thread as a new one is.
void activations_unwind(struct guest_thread *thread);

// Gives the calls that have not returned what they have cost so far, or else forgets that.
void activations_settle(struct guest_thread *thread, bool is_counted);
