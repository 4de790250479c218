// Runs the gaps before and between windows with no path records: the code only keeps each thread's
// clock (translate/clock.c). A flush takes a cache from one kind of translation to the other.
//
// A thread is granted a number of instructions, and stops soon after it has used them. The grants
// together end short of the gap's end, so that the edge itself lies in path records, where the sink
// finds it exactly.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct thread;
struct thread_context;

// One for all caches of a run. Zeroed, they record.
struct gaps {
    enum {
        GAPS_RECORDING,
        GAPS_COASTING, // each cache stops recording at its next chance
        GAPS_ENDING,   // some cache has yet to record again, and no thread may enter any
    } phase;
    uint64_t granted; // to all threads that have not given an account yet
};

// For a settled thread with a context that is about to enter the cache. False if it must wait for a
// flush.
bool gaps_admit(struct thread *thread);

// Once nothing can keep it out any more: sets its clock.
void gaps_grant(struct thread_context *context);

// Whether a thread with a request has to stop, so that gaps_admit is called.
bool gaps_need_stop(const struct thread_context *context);

// For a thread that has left the cache: tells the sink how much it has run unrecorded.
void gaps_take_account(struct thread_context *context);
