// Finds the marks of path/mark.h in the program's code, and passes those that would be stepped.
// That is every client request, since the cache declines them; for regions, see region_marks.h.
#pragma once

#include "engine/task/task.h"

// Sets `is_mark` if the instruction begins a mark that the run has a use for.
void marks_recognise(const struct space *space, struct code *code);

// For a settled thread in front of such an instruction. True if it has been moved past the mark,
// with that counted and the sink told; false if the instruction is to be run like any other.
bool marks_pass(struct thread *thread, struct code *code);

// Whether the mark may concern other threads, so that what they have done must be delivered first.
bool marks_need_fence(const struct code *code);
