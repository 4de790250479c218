// The files of /proc and /sys that describe the machine of a repeatable run.
#pragma once

#include <stdio.h>

#include "engine/task/task.h"

// Writes a file's contents, as of the moment at which the thread opens it.
typedef void made_up_writer(FILE *out, struct thread *thread);

// NULL if the path, with "self" for the process's own id, is not one of them.
made_up_writer *made_up_file(const char *path);
