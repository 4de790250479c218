// The eventfd that stands in for a timerfd. We borrow it for a moment when we need it, since a copy
// that we kept would keep it from being closed.
#pragma once

#include "engine/repeat/timers.h"

// Whether this kernel lets us borrow the thread's descriptors, which takes Linux 5.6.
bool timer_descriptor_is_possible(const struct thread *thread);
// The number by which the kernel tells an eventfd from all others, or -1 if it is something else.
int timer_descriptor_identify(pid_t tid, int descriptor);
// Adds to its expirations, or takes them all away if given 0. False if it has been closed.
bool timer_descriptor_add(const struct timer *timer, uint64_t expirations);
