// Calls that read, write or poll descriptors: whether they may block, and on whom. Sockets and
// terminals are named as unfixed, and random devices give the run's random bytes.
#pragma once

#include "engine/task/task.h"

// Whether the thread's call only moves bytes to or from a plain file, or to a pipe that leads
// outside. Such a call takes no virtual time, and the schedule does not hear of it.
bool descriptors_call_is_plain(struct thread *thread);

void descriptors_entered(struct thread *thread);
void descriptors_succeeded(struct thread *thread);
