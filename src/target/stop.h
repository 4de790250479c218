// What waitpid says of a thread, as a typed event.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

enum stop_kind {
    STOP_SIGNAL,      // `signal` is about to be delivered
    STOP_SYSCALL,     // at the entry or the exit of a system call
    STOP_CLONE,       // inside a call that has made a thread or a process
    STOP_EXEC,        // inside a call that has replaced the image
    STOP_PAUSE,       // on request, at birth, or when a job control stop is over
    STOP_JOB_CONTROL, // its process is stopped by `signal`
    STOP_EXITING,     // it will run no more, but its registers can still be read
    STOP_ENDED,       // it is gone
};

struct stop {
    pid_t tid;
    enum stop_kind kind;
    int signal;
    int wait_status;
};

struct stop stop_decode(pid_t tid, int wait_status);

// Takes the next stop of any thread. False if there is none yet, or none can ever come.
bool stop_next(struct stop *stop, bool block);
// The same for one thread, without blocking.
bool stop_next_of(pid_t tid, struct stop *stop);

// Waits for the next stop of one thread and leaves it to be taken. False if the thread has ended.
// It takes SIGCHLD, which should be blocked.
bool stop_peek(pid_t tid, struct stop *stop);

// Whether the thread is ours, so that a stop or its end is still to be heard of.
bool stop_can_come(pid_t tid);

// Takes the stop that stop_peek saw.
void stop_take(pid_t tid);
