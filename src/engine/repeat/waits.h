// System calls that may block. The kernel does the waiting, but is given no timeout: when the
// virtual deadline comes, we interrupt the call and make it look timed out.
#pragma once

#include "engine/repeat/descriptor_kinds.h"
#include "engine/repeat/races.h"
#include "engine/repeat/schedule.h"

// What could end a wait, besides its deadline and a signal.
enum waker {
    WAKER_NONE, // the call does not block, or not for anything that the program does
    WAKER_TIME,
    WAKER_FUTEX,
    WAKER_VFORK_CHILD,
    WAKER_PROGRAM, // another of its threads or processes
    WAKER_ANYONE,  // usually the program, but perhaps a process outside it
    WAKER_OUTSIDE,
};

// A thread's current call.
struct wait {
    enum waker waker;
    const char *what; // it waits for, to be read by the user
    int descriptor;   // on which it waits, or -1
    bool is_quiet;    // it wakes no thread, unless through a futex

    uint64_t deadline;
    bool has_timed_out;

    // Of a call that moves bytes.
    struct descriptor transfer; // zeroed, unless the program can wait for itself on it
    bool is_output;             // to that
    bool reads_random, writes_outside;
    struct rivalry rivalry;

    uint64_t futex;   // the address at which a private wake finds it; 0 if any wake may
    long lock_result; // of an operation on a mutex with priority inheritance, which we carry out
};

// At the entry of every call, before the other files fill in what they know.
void waits_begin(struct thread *thread);
// After they have.
void waits_entered(struct thread *thread);
// At its exit, also in a process that is being let go.
void waits_returned(struct thread *thread);

// Wakes a sleeper whose deadline has come.
void waits_time_out(struct thread *thread);
// After a call that is not quiet: has the kernel asked about each sleeper that it could have woken.
void waits_suspect_sleepers(struct schedule *schedule);
