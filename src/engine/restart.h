// System calls that a signal, or a stop that we asked for, has interrupted.
#pragma once

#include "engine/task.h"

// Whether the kernel will run the thread's last call again, unless a handler runs first.
bool restart_is_pending(const struct thread *thread);

// For a thread at the end of a call. Some calls fail with EINTR whatever woke them; this makes
// them restart instead, so that only a handler of the program's gives that error.
void restart_unless_handled(struct thread *thread);

// For a thread at the end of a call: has it made again, whatever happens first.
void restart_anyway(struct thread *thread);

// At the entry of a restarted call: takes the time that has passed off its timeout.
void restart_shorten_timeout(struct thread *thread);
// At the exit of any call: gives the program its own timeout argument back.
void restart_restore_timeout(struct thread *thread);
