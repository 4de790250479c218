// Keeps the budget of a thread that runs in a cache, in one of two ways.
//
// Code that pays as it goes (translate/budget.h) can stop on time, but is slower. So while no
// thread of a cache has had a deadline, its code does not pay, and the time is worked out from the
// count slots on the few occasions when it is needed.
#pragma once

#include "engine/cache/translate/state_map.h"
#include "engine/task/task.h"

// Zeroed, it knows nothing.
struct slot_costs {
    ARRAY(int32_t) by_slot; // the virtual time that one count stands for
    uint64_t effort;        // spent on adding them up, roughly in nanoseconds
};

// Whether so little is left that the rest has to be stepped.
bool budget_is_low(const struct thread *thread);
// Whether the code that a settled thread is about to run in its cache has to pay.
bool budget_must_be_paid(const struct cache *cache, const struct thread *thread);

// For a thread that is about to enter the cache. Also tells it which calls cost nothing.
void budget_lend(struct thread *thread);
// For one that has stopped where `state` holds, before it is settled.
void budget_take_back(struct thread *thread, const struct state_entry *state);

// These two do nothing unless the run is repeatable and the code does not pay. The first is for a
// run of a fragment's first instructions that no count slot has.
void budget_charge_part(struct thread *thread, const struct fragment *fragment, unsigned done);
// Charges a settled thread for what its count slots have gained.
void budget_charge_counts(struct thread *thread);
