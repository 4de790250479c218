// Races inside the kernel. It sets a sleeper going as soon as it wakes it, so the sleeper can race
// with another that the same call has woken, or with the rest of that call. Two such races are
// prevented here, and the others are named as unfixed when they may have decided a result.
#pragma once

#include "engine/task/task.h"

// Whether several descriptors have been closed at one go since the last turn began.
enum closing {
    CLOSED_NONE,
    CLOSED_AT_ONCE,  // a poll that this wakes may see any number of them closed
    CLOSED_IN_ORDER, // by races_before_call
};

// With whom a thread's current call may race.
struct rivalry {
    bool has_slept;
    bool has_rival;   // another sleeper, that waits for the same thing
    bool is_polled;   // a sleeper polls for what this call takes
    bool is_in_line;  // with other readers of a pipe, which the kernel wakes one after another
    bool has_partner; // a thread in a call at the other end of its socket pair
};

// For a settled thread whose call has been read. If that ends its process, closes the pipes and
// socket pairs one by one, and lets the sleepers act on each.
void races_before_call(struct thread *thread);

// After descriptors_entered. If the call would wake both a thread that takes what it gives and one
// that polls for that, the poll is interrupted, and starts again in its turn.
void races_entered(struct thread *thread);
void races_fell_asleep(struct thread *thread);
void races_returned(struct thread *thread);

// The thread is at its last stop.
void races_thread_exiting(const struct thread *thread);
