// Decides which thread runs, and for how long. Every decision is made while all threads are stopped
// or asleep in the kernel, from nothing but the virtual time and the seed.
//
// A call that may block is simply made. If its thread goes to sleep, another has its turn. After a
// call that may have woken sleepers, nothing runs until each of those has stopped or is asleep
// still.
#pragma once

#include "engine/repeat/races.h"
#include "engine/repeat/sleep_probe.h"
#include "engine/task/task.h"

enum turn_state {
    TURN_DUE,       // it is about to stop
    TURN_READY,     // it is settled, and held
    TURN_RUNNING,   // at most one is
    TURN_ASLEEP,    // in a system call
    TURN_SUSPENDED, // by job control
    TURN_DOOMED,    // it is being killed
};

// A thread's part in the schedule.
struct turn {
    enum turn_state state;
    bool may_have_woken; // of a sleeper: the kernel has to be asked
    bool is_urgent;      // a signal has woken it, which another thread must not take first
    uint64_t contended;  // the time that it has run while others were ready
    struct sleep_probe probe;
};

struct ending_thread {
    pid_t tid;
    bool is_main;
};

struct schedule {
    uint64_t now; // the virtual time; that of a running thread is in its budget
    uint64_t random_state;
    pid_t first_pid;
    ARRAY(struct thread *) threads; // in the order of their birth
    ARRAY(struct ending_thread) ending;

    struct thread *running;
    struct thread *latest;    // the one that ran last, if its turn may go on
    struct thread *untallied; // the one that ran last, if it is still there
    uint64_t turn_end;        // NEVER while no other thread is ready
    bool must_decide;         // before the running thread's next instruction
    bool is_idle;             // the kernel is at rest, and no thread is ready
    enum closing closing;

    // In real time.
    uint64_t waiting_since; // for the kernel to finish something; or 0
    uint64_t idle_since;    // with no thread ready; or 0
    uint64_t patience;
    bool has_told_of_deadlock;
};

void schedule_init(struct schedule *schedule, pid_t first_pid, uint64_t seed);
void schedule_finish(struct schedule *schedule);

void schedule_add(struct thread *thread);
// For a thread at its last stop. Unless it ends alone, the rest of its process is doomed too.
void schedule_note_exit(struct thread *thread);
void schedule_remove(struct thread *thread);

// As repeat_admit.
bool schedule_admit(struct thread *thread);
// After a system call, whose effects the other files have followed.
void schedule_note_return(struct thread *thread);

// Asks the kernel how a thread that is in a system call stands.
enum sleep_state schedule_probe(const struct schedule *schedule, struct thread *thread);

// Takes the running thread off the CPU.
void schedule_stop_running(struct schedule *schedule, enum turn_state state);

// Brings the clocks up to date. They may lag while the thread runs with no deadline.
void schedule_update_time(struct thread *thread);

// These are for the running thread.

// Has it spend virtual time on a call, so that a loop of such calls soon gets to its deadline.
void schedule_charge(struct thread *thread, uint64_t time);
// Ends its turn, if another thread is ready.
void schedule_yield(struct thread *thread);

// A signal has been sent, to any thread or process.
void schedule_note_signal(struct schedule *schedule, int signal);
