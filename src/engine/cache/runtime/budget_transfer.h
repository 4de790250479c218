// Moves a thread's budget (translate/budget.h) into its context and back.
#pragma once

#include "engine/cache/translate/state_map.h"
#include "engine/task/task.h"

// Whether so little is left that the rest has to be stepped.
bool budget_is_low(const struct thread *thread);
// For a thread that is about to enter the cache.
void budget_lend(struct thread *thread);
// For one that has stopped where `state` holds, before it is settled.
void budget_take_back(struct thread *thread, const struct state_entry *state);
