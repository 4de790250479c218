// Something other than a counter that follows a run's events: a trace writer.
#pragma once

#include <xtrace/counter.h>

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
};
