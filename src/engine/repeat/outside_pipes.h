// Pipes that lead out of the program. All threads are held up until the process at the other end
// has caught up, so that its timing changes nothing. If it takes too long, as one does that awaits
// a reply, that is given up for the rest of the run.
#pragma once

#include "engine/task/task.h"

// At the entry of a call that reads one: waits until the bytes are there, or never will be. False
// if what the call gives still depends on the writer's timing.
bool outside_pipes_await_input(struct thread *thread);

// At the entry of a poll for output: waits until there is room. False if there is none.
bool outside_pipes_await_room(struct thread *thread, int descriptor);

// At the exit of a call that wrote to one: names a result that shows the reader's timing.
void outside_pipes_check_output(struct thread *thread);
