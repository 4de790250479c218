// Seizing all threads of a running process, which may start, end or exec meanwhile.
#pragma once

#include "target/procfs.h"

// Seizes each thread that is not ours yet, and leaves it running. Returns those, and the main
// thread if it is ours, oldest first. The caller finishes the list. If it is empty, `error` says
// why.
//
// Threads that a seized one creates are ours without this, and their parent's stop tells of them.
tid_list seize_threads(pid_t pid, int *error);
