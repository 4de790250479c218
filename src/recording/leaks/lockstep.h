// Compares one thread of several runs, visit by visit. Where they part, those that take the same
// way go on together, and all wait for each other at the branch's join, as the threads of a GPU do.
#pragma once

#include "recording/leaks/leaks.h"
#include "recording/leaks/visits.h"

// One run's thread.
struct thread_runner {
    struct visit_maker maker;
    size_t taken; // of the maker's visits

    // Gives the maker some more events, or none. Returns false if there will be no more.
    bool (*feed)(struct thread_runner *runner);
    bool has_ended;
};

// Takes all the runners' visits, and reorders the array. Their flow graph must be solved.
void lockstep_compare(struct thread_runner **runners, size_t count, struct leaks *leaks);
