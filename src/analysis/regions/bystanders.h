// Estimates what a process's other threads execute while a chosen function is running: work that
// it may have handed to them, and that is not counted.
//
// Path records arrive in deliveries of one thread each, so the order between threads is rough, and
// a waiting thread delivers nothing. The work of the others since a thread's last delivery is
// therefore charged to a region if the thread is in one at its next system call, or else at the end
// of its next delivery.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// The instructions that one process has executed outside all regions.
struct outside_work {
    uint64_t total;   // instructions of the deliveries that had nothing to do with a region
    uint64_t claimed; // `total` when some of it was last charged to a region
};

// Totals for the whole run, in instructions.
struct bystanders {
    uint64_t beside; // outside work that was charged to a region
    uint64_t within; // the deliveries that were not outside work
};

// If the thread is `in_region`, charges it with the outside work done since its last call. `seen`
// is the thread's copy of work->total at that call.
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
