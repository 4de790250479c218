// What a runtime has said of the code that it generates, in one file: names for ranges of
// addresses. An address may get several names in turn.
#pragma once

#include <stdint.h>

#include "util/array.h"
#include "util/map.h"
#include "util/pool.h"

struct announcement {
    uint64_t start, size;
    uint64_t time; // of CLOCK_MONOTONIC; for want of the runtime's own, when we read it
    const char *name;
};

typedef ARRAY(const struct announcement *) announcement_list;

// Zeroed, it is empty. It is never freed.
struct announcements {
    struct map by_page;      // announcement_list; all lists are in order of time
    announcement_list large; // those that are in no page's list
    uint64_t latest_time;
    struct pool pool;
};

// Keeps a copy, with the first `name_length` bytes of the name, and returns it. Its time is moved
// up to the latest so far.
const struct announcement *announcements_add(struct announcements *all, struct announcement added,
                                             size_t name_length);

// The last one for an address up to a time, and the first one after it. NULL if there is none.
const struct announcement *announcements_before(const struct announcements *all, uint64_t address,
                                                uint64_t time);
const struct announcement *announcements_after(const struct announcements *all, uint64_t address,
                                               uint64_t time);
