// The program's file, arguments and environment.
#pragma once

#include "cli/options.h"

// Looks for the program as a shell does. Returns 0 and a path that the caller frees; or prints
// why there is nothing to run and returns xtrace's exit status for that.
int command_find(const char *name, char **path);

// The caller frees the array, but not its strings.
char **command_arguments(const struct options *options);

// xtrace's environment, changed as the options say. The caller frees the array, but not its
// strings.
char **command_environment(const struct options *options);

// Adds the arguments of a running process; none if they cannot be read.
void command_of_process(pid_t pid, string_list *command);
