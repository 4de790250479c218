// Answers the requests of threads that run in a cache, without stopping them. A thread that needs a
// link, a lookup, an empty ring or clearance for a system call writes a request in its context and
// spins for a moment. If no answer comes, it traps.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "engine/cache/runtime/gaps.h"
#include "engine/cache/runtime/polling.h"
#include "engine/cache/runtime/spares.h"
#include "engine/cache/runtime/thread_context.h"
#include "util/array.h"

// Zeroed, it has no threads.
struct server {
    ARRAY(struct thread_context *) running; // the threads in a cache; those that we poll come first
    size_t polled;                          // how many of `running` we poll
    bool is_polling;                        // as the threads have been told
    struct polling polling;
    struct gaps gaps;
    spare_caches spares;
};

void server_finish(struct server *server);

// Whether some thread is in a cache, and polling for its requests has been paying off.
bool serve_is_worthwhile(struct server *server);

// Tells the threads whether serve_poll is being called.
void serve_announce(struct server *server, bool polling);

// Watches for a moment, and answers the threads that ask. False if none did.
bool serve_poll(struct server *server);

// Chooses anew which threads to poll, if there are too many to poll all. Call it now and then.
void serve_review(struct server *server);

// Spends a few microseconds on the profile (profile.h). Returns when to call it again.
uint64_t serve_improve(struct server *server, uint64_t now);

// Delivers the path records that these threads have written so far.
void serve_drain(struct server *server);

// Roughly how many instructions these threads have counted. Sets `where` to a busy one.
uint64_t serve_estimate(struct server *server, const struct xtrace_insn **where);

// The first is called when a context's thread enters the cache. The second is called when it has
// stopped, and delivers its path records.
void serve_add(struct thread_context *context);
void serve_remove(struct thread_context *context);
// For a thread that has trapped. If it awaits an answer that can be given without settling it, this
// gives that, resumes the thread and returns true.
bool serve_stopped(struct thread_context *context);
// For one that has been settled instead: makes the link that it has asked for, if there is room.
void serve_late(struct thread_context *context);
