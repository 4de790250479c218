// What to do about each stop of a traced thread.
#pragma once

#include "engine/task/task.h"
#include "target/stop.h"

struct stops {
    struct run *run;
    pid_t first_pid;
    bool first_is_child; // so that we learn its status whether or not it is traced
    bool first_stopped;  // by job control
    bool first_ended;
    int first_status;
    // The signals that the first process has been sent, and by whom the last time.
    pid_t senders[NSIG];
    // The first stops of new threads whose parent's clone event has not come yet.
    ARRAY(struct stop) unclaimed;
    struct stop current; // the one being handled, if its tid is not 0
};

void stops_handle(struct stops *stops, const struct stop *stop);

// After a failure, with all processes leaving: does what is left of the stop that it cut short.
void stops_recover(struct stops *stops);

// Clears up after threads that were killed where the kernel has no stop to say so: forgets those
// that are gone, and lets go of children that no parent will claim. It takes time for each thread.
void stops_sweep(struct stops *stops);

// For when no thread is left. Lets go of the unclaimed.
void stops_finish(struct stops *stops);
