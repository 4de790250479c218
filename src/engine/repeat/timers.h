// Timers that run on virtual time: those of alarm and setitimer, POSIX timers, and timerfds. The
// kernel knows of none. We send their signals, and a timerfd is an eventfd that we write to.
#pragma once

#include "engine/repeat/clocks.h"

enum timer_kind { TIMER_INTERVAL, TIMER_POSIX, TIMER_DESCRIPTOR };

struct timer {
    enum timer_kind kind;
    pid_t pid;  // the real id of its process
    int number; // ITIMER_REAL and so on, a POSIX timer's id, or the id of the eventfd
    struct virtual_clock clock;
    uint64_t due, interval; // a reading of that clock, or NEVER

    int signal; // 0 for none
    pid_t tid;  // the real id of the thread to send it to; 0 for the process
    union sigval value;
    bool is_pending; // its signal has been sent, and not delivered
    int overruns;

    int descriptor; // by which the eventfd was last set
};

// Zeroed, it has none.
struct timers {
    ARRAY(struct timer) all;
};

void timers_finish(struct timers *timers);

// The virtual time at which the next timer expires if that thread runs until then, or if none does.
uint64_t timers_next_due(const struct repeat *repeat, const struct thread *running);
// Fires one timer that has expired. False if none has.
bool timers_fire_if_due(struct repeat *repeat);
// If one of our timers has sent the signal, makes it look as the kernel's would, and returns true.
bool timers_explain_signal(struct thread *thread, siginfo_t *info);

void timers_follow_exec(const struct thread *thread);
// For a thread that is gone. Its process's timers go with the last.
void timers_forget(const struct thread *thread);

// In timer_calls.c.
bool timers_answer(struct thread *thread, long *result);
