// What to do about each stop of a traced thread.
#pragma once

#include "engine/task.h"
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
    // New threads whose first stop came before their parent's news of them.
    ARRAY(struct stop) unclaimed;
};

void stops_handle(struct stops *stops, const struct stop *stop);

// Lets go of the unclaimed, whose parents must have been killed.
void stops_finish(struct stops *stops);
