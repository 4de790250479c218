// Something other than a counter that follows a run's events: a trace writer.
#pragma once

#include "path/route.h"
#include <xtrace/counter.h>

struct listened_records {
    const struct xtrace_thread *thread;
    const struct route_table *routes;
    const uint64_t *words;
    size_t count;
};

struct listener {
    void *user;
    uint32_t wants; // XTRACE_WANTS bits
    // Like a counter's `events` callback, but with no sheet. Returns false once it has failed and
    // has said why. The program is then let go, and xtrace ends with its own failure status.
    bool (*events)(void *user, const struct xtrace_thread *thread,
                   const struct xtrace_event *events, size_t count);
    // Unless NULL, it is told at each edge of a --window how many instructions lie before that. A
    // record sink has had their records by then. Returns as `events` does.
    bool (*edge)(void *user, uint64_t position);
    // Unless NULL, it can take bare records in place of the events of instructions.
    // It does if every instruction counts, once, and nothing else wants those events. It sets
    // `instructions` to how many it has had in all, and returns as `events` does.
    bool (*records)(void *user, const struct listened_records *records, uint64_t *instructions);
};
