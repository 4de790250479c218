// Starting a program under ptrace.
#pragma once

#include <sched.h>
#include <stdbool.h>

struct launch {
    const char *path; // the file to execute, already found on PATH
    char *const *argv;
    char *const *envp;
    const cpu_set_t *cpus; // the program's affinity, or NULL for ours
    bool aslr;
};
