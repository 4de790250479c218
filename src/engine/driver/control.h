// Settling and resuming a thread: the two operations that the rest of the driver is built on.
#pragma once

#include "engine/task/task.h"

enum settling {
    SETTLED,
    SETTLED_WITHOUT_SIGNAL, // the signal that it stopped for is not for the program
    SETTLING_FAILED,        // it is being killed, and has another stop to come
};

// Brings a thread that has stopped anywhere to the program's exact state, with everything that it
// has completed counted. `signal` is what it stopped for, or NULL.
enum settling thread_settle(struct thread *thread, siginfo_t *signal);

// Lets a settled thread go on, with whichever engine can run its next instruction.
void thread_resume(struct thread *thread);
