// Futexes are left to the kernel, which wakes in the order of waiting. But it knows threads by
// their real ids, and some futex words hold one of ours.
#pragma once

#include "engine/task/task.h"

void futexes_entered(struct thread *thread);
void futexes_returned(struct thread *thread);
// For a thread that is ending: lets the kernel recognise the robust mutexes that it still holds.
void futexes_hand_over_robust(struct thread *thread);
