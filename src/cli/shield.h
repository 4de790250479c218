// Protects an attached process from a killed xtrace.
//
// A process that runs from the cache, or is being stepped, crashes if its tracer vanishes, and
// SIGKILL cannot be caught. So under -p the process that the user started is only a shield: its
// child does the tracing, from a process group of its own, and lets go if the shield dies.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Returns false in the process that is to trace `target`. Returns true in the shield, once the
// tracing process has ended, with the wait status for xtrace to end with. Signals that end a run
// are passed on.
bool shield_raise(pid_t target, int *wait_status);
