// Takes the values (path/value.h) of one instruction of a path from a stopped thread. `words` is
// the path record, and has all else of that instruction.
#pragma once

#include "engine/task/task.h"

// What it is about to read. Of a gather, that is only the `lanes` whose bits are set.
void value_log_before(const struct thread *thread, const struct path *path, unsigned index,
                      uint64_t lanes, uint64_t *words);

// What it has written. `regs` are the thread's registers right after it.
void value_log_after(const struct thread *thread, struct user_regs_struct regs,
                     const struct path *path, unsigned index, uint64_t *words);

// Tells the sink of the strings of the path's last instruction, if it has any.
void value_log_strings(const struct thread *thread, const struct path *path, const uint64_t *words);
