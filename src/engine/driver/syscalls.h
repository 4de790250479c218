// System calls that run at their own address, with a stop at each end. None is ever stepped, which
// would leave our trap flag in r11 and in new threads.
#pragma once

#include "engine/task/task.h"

// Fills in thread->call for the call at a settled thread's rip.
void syscall_read(struct thread *thread, const struct code *code);

// Starts that call. False if it was answered at once, with the thread still settled.
bool syscall_start(struct thread *thread, struct code *code);

// Lets the kernel restart the thread's interrupted call.
void syscall_restart(struct thread *thread);

// Takes over a call that began before we came, from a stop inside it, with the registers fetched.
void syscall_adopt(struct thread *thread);

// For the stops at a call's two ends, with the thread's registers fetched. After the first the
// thread is running; after the second it is settled.
void syscall_entered(struct thread *thread);
void syscall_returned(struct thread *thread);
