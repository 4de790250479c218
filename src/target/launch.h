// Starting a program under ptrace.
#pragma once

#include <sched.h>
#include <stdbool.h>
#include <sys/types.h>

struct launch {
    const char *path; // the file to execute, already found on PATH
    char *const *argv;
    char *const *envp;
    const cpu_set_t *cpus; // the program's affinity, or NULL for ours
    bool aslr;
    bool needs_fixed_addresses; // it is not run if they stay random
};

// A traced child between its fork and its exec.
struct child {
    pid_t pid;
    // Carries the go-ahead one way. Back come the result of aslr_turn_off, and then the errno of a
    // failed exec.
    int channel;
};

// Forks a child that dies with us and waits for launch_proceed. On failure, prints why.
bool launch_fork(const struct launch *launch, struct child *child);

// Lets the child exec. Returns 0 with it stopped inside that call, the new image in place; or
// prints why not and returns xtrace's exit status, with the child gone.
int launch_proceed(const struct launch *launch, struct child *child);

// Ends a child that was never told to proceed.
void launch_cancel(struct child *child);
