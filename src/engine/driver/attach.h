// Taking over a process that is already running.
#pragma once

#include "engine/task/task.h"

// The command name of an attached xtrace's tracing process: see cli/shield.h.
#define ATTACHED_TRACER_NAME "xt-tracer"

// Whether we may try. Prints why not.
bool attach_check(pid_t pid);

// Seizes all its threads and asks each to pause. On failure, prints why and returns false.
bool attach_process(struct run *run, pid_t pid);

// After a failure has cut attach_process short: registers the threads that it had seized, so that
// they can be let go.
void attach_recover(struct run *run, pid_t pid);

// Learns the state of a thread that is settled for the first time, be it seized or newly born.
void attach_greet(struct thread *thread);
