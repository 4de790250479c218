// Whether to poll for the threads' requests, which takes a CPU, or to let them stop.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Zeroed, it is ready for use.
struct polling {
    bool is_barred;      // the threads have been pinned to our CPU
    int debt;            // timeouts raise it, and answers pay it off
    uint64_t rest_until; // no polling before then, once the debt is too high

    long allowed_cpus, online_cpus;  // 0 until they are looked up
    bool has_spare_cpu, was_crowded; // was_crowded: the last look found the machine's CPUs busy
    uint64_t known_until;            // the time at which those two are looked up again
};

bool polling_pays(struct polling *polling);

void polling_note_answer(struct polling *polling);
// A thread gave up waiting, though it was told that we are polling.
void polling_note_timeout(struct polling *polling);
