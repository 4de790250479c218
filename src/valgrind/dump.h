// When a process's costs are written, and to which files. A failure is printed, and sets the
// guest's `failed`.
#pragma once

#include "valgrind/guest.h"

// Checks that the process's file can be written. Callgrind leaves it there, empty.
void dump_prepare(struct guest_process *process);

// Writes a numbered part and begins the next. Under --separate-threads it is of that thread alone,
// unless `thread` is NULL.
void dump_part(struct guest_process *process, const struct guest_thread *thread,
               const char *trigger);

// Forgets what a dump for this thread would write.
void dump_zero(const struct guest_thread *thread);

// At the process's end: the last file, and the summary in its log.
void dump_last(struct guest_process *process, bool is_incomplete);
