// What there is to choose about a repeatable run.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct repeat_options {
    uint64_t seed;
    // Deliver a thread's tallies before another runs, for a report that says which was the first to
    // run an instruction.
    bool orders_tallies;
};
