// Gives each consumer only the kinds of events that it has asked for. It may know no others, as a
// plugin that is older than they are does not.
#pragma once

#include <xtrace/counter.h>

#include "analysis/wants.h"

enum { BATCH_EVENTS = 512 }; // few enough to stay in the first-level cache

struct event_sieve {
    uint32_t kinds; // those that the events in hand may be of
    struct xtrace_event kept[BATCH_EVENTS];
};

struct event_span {
    const struct xtrace_event *events;
    size_t count;
};

// `count` is BATCH_EVENTS at most. The result lasts until the next call.
static inline struct event_span event_sieve_pass(struct event_sieve *sieve, uint32_t wants,
                                                 const struct xtrace_event *events, size_t count)
{
    uint32_t unwanted = sieve->kinds & WANTS_ANY_KIND & ~wants;
    size_t kept = 0;

    if (!unwanted)
        return (struct event_span){events, count};
    for (size_t i = 0; i < count; i++) {
        sieve->kept[kept] = events[i];
        kept += !(unwanted & XTRACE_WANTS(events[i].kind));
    }
    return (struct event_span){sieve->kept, kept};
}
