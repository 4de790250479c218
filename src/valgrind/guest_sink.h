// The sink of xtrace-valgrind: follows the guest's processes and threads as they come and go.
#pragma once

#include "valgrind/guest.h"

// Begins the first process's log. On failure, prints why and returns false. Either way, the caller
// finishes `guest`.
bool guest_init(struct guest *guest, const struct settings *settings, struct inventory *inventory,
                pid_t pid);
void guest_finish(struct guest *guest);

struct sink guest_sink(struct guest *guest, struct inventory *inventory);

// After the run: writes what is left. False if anything could not be written.
bool guest_conclude(struct guest *guest, const struct run_result *result);
