// Callbacks before and after every single step, which --verify uses.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/user.h>

struct path;
struct thread;

struct step_observer {
    void *user;
    // The thread is settled, and thread->stepping is set.
    void (*before)(void *user, const struct thread *thread);
    // It has stopped again, with the registers `now`; `trapped` unless the step was cut short.
    // A thread that is killed may never get here.
    void (*after)(void *user, const struct thread *thread, const struct user_regs_struct *now,
                  bool trapped);

    // After that, if values are recorded and the instruction has completed: its path record.
    void (*recorded)(void *user, const struct thread *thread, const struct path *path,
                     const uint64_t *words);
};
