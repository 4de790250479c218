// Finds every branch and address that differs between runs. Each thread is compared with those of
// the same number. Memory grows with the code that ran, and not with the runs' length.
#pragma once

#include "analysis/listener.h"
#include "recording/leaks/leaks.h"

// A run that is being read.
struct open_run;

// Functions that fail have said why.
struct run_supply {
    void *user;
    size_t count;

    // `again` is set for all but the first reading of a run. The listener outlives the result.
    struct open_run *(*open)(void *user, size_t run, bool again, const struct listener *listener);
    // Gives the listener a few events, or none. False at the end.
    bool (*advance)(struct open_run *run);
    // False if the run was faulty.
    bool (*close)(struct open_run *run);
};

// Returns false if the runs could not be compared. Either way, the caller finishes `leaks`.
bool leak_search(struct leaks *leaks, const struct run_supply *supply);
