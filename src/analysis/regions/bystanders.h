// Estimates what a process's other threads execute while a chosen function is running: work that
// it may have handed to them, and that is not counted.
//
// Each thread's path records come in its own time, so their order is rough. A thread that waits is
// not heard from until later. What the others have done since it was last heard from is therefore
// put down to where it stands at its next system call, or else at the end of the delivery.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// Of a process.
struct outside_work {
    uint64_t total;   // instructions of the deliveries that had nothing to do with a region
    uint64_t claimed; // the total when some of it was last put down to a region
};

// Of a run, in instructions.
struct bystanders {
    uint64_t beside; // outside work that was put down to a region
    uint64_t within; // the deliveries that were not outside work
};

// `seen` is the thread's own: the total when it was last heard from.
static inline void bystanders_look(struct bystanders *bystanders, struct outside_work *work,
                                   uint64_t *seen, bool in_region)
{
    if (in_region) {
        bystanders->beside += work->total - (*seen > work->claimed ? *seen : work->claimed);
        work->claimed = work->total;
    }
    *seen = work->total;
}

static inline bool bystanders_did_much(const struct bystanders *bystanders)
{
    enum { LEAST_INSTRUCTIONS = 20000, LEAST_FRACTION = 10 };

    return bystanders->beside >= LEAST_INSTRUCTIONS &&
           bystanders->beside >= bystanders->within / LEAST_FRACTION;
}
