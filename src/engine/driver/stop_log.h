// Counts ptrace stops by their cause, and prints each one for --debug=stops.
#pragma once

#include "engine/task/task.h"
#include "target/stop.h"

// Before the stop is handled. `thread` is NULL if we do not know it yet.
void stop_log_add(struct run_stats *stats, const struct stop *stop, const struct thread *thread);
