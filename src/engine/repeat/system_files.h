// The files of /proc and /sys. Those that runtimes read to size themselves up are made up or
// hidden, and any other that the program opens is named as unfixed.
#pragma once

#include "engine/task/task.h"

bool system_files_answer(struct thread *thread, long *result);
// Gives the kernel the real ids, where a path has virtual ones.
void system_files_entered(struct thread *thread);
void system_files_succeeded(struct thread *thread);
