// System calls that a signal, or a stop that we asked for, has interrupted.
#pragma once

#include "engine/task/task.h"

// Some calls fail with EINTR whatever woke them; signal(7) lists them. For a thread that has
// stopped for a signal or a pause, this has such a call restarted, so that only a handler gives
// that error.
void restart_unless_handled(struct thread *thread);

// At the exit of any call: does the same if the call was woken, and hides what a restart changed.
void restart_at_exit(struct thread *thread);

// For a thread that job control has stopped, after which those calls fail without a tracer too.
void restart_not_after_stop(struct thread *thread);

// For a thread at the end of a system call: makes it repeat the call, even if a handler runs first.
void restart_anyway(struct thread *thread);

// At the entry of a restarted call: takes the time that has passed off its timeout.
void restart_shorten_timeout(struct thread *thread);
