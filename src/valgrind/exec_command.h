// What a process has just been told to execute, as Valgrind would show it.
#pragma once

#include "tables/report.h"

// For a process that stands at the start of a new image. The first word is the path that execve was
// given, even if that is a script's. The caller finishes the list.
void exec_command_read(const struct xtrace_process *process, string_list *command);
