// Calls that read, write or poll descriptors: whether they may block, and on whom. Sockets and
// terminals are named as unfixed, and random devices give the run's random bytes.
#pragma once

#include "engine/task/task.h"

void descriptors_entered(struct thread *thread);
void descriptors_succeeded(struct thread *thread);
