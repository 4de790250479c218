// A process can have only one tracer, so we give way when the program wants to be one: a debugger,
// a crash reporter, or the leak check that AddressSanitizer makes at exit.
#pragma once

#include "engine/task/task.h"

// For a settled thread whose call has been read. Starts to let go of the process that the call is
// to trace. False if the thread must ask again, after a pause.
bool other_tracers_make_way(struct thread *thread);
