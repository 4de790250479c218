// The step engine: one instruction at its own address, then a trap.
#pragma once

#include "engine/task/task.h"

// Steps a settled thread. `code` is its next instruction, or NULL if that cannot be fetched.
// False if the instruction was carried out at once, with the thread still settled.
bool step_start(struct thread *thread, struct code *code);

// Counts what a STEPPING thread has done, and takes the registers that it stopped with.
// `signal` is what it stopped for, or NULL. True if that was our trap, and not the program's too.
bool step_settle(struct thread *thread, const struct user_regs_struct *now,
                 const siginfo_t *signal);
