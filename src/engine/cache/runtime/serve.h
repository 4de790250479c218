// Attending to the threads that run in a cache, without stopping them. Each asks through its
// context and spins for a moment; if no answer comes, it traps.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "engine/cache/runtime/polling.h"
#include "engine/cache/runtime/thread_context.h"
#include "util/array.h"

// Zeroed, it has no threads.
struct server {
    ARRAY(struct thread_context *) running; // the threads in a cache; those that we poll come first
    size_t polled;
    bool is_polling; // as the threads have been told
    struct polling polling;
};

void server_finish(struct server *server);

// Whether some thread is in a cache, and polling for its requests has been paying off.
bool serve_is_worthwhile(struct server *server);

// Tells the threads whether serve_poll is being called.
void serve_announce(struct server *server, bool polling);

// Watches for a moment, and answers the threads that ask. False if none did.
bool serve_poll(struct server *server);

// For now and then: chooses anew the threads to watch, if there are too many for all.
void serve_review(struct server *server);

// Spends a few microseconds on making their code faster. Returns when there is more to do.
uint64_t serve_improve(struct server *server, uint64_t now);

// Delivers the path records that these threads have written so far.
void serve_drain(struct server *server);

// Roughly how many instructions these threads have counted. Sets `where` to a busy one.
uint64_t serve_estimate(struct server *server, const struct xtrace_insn **where);

// For the engine: a context's thread enters the cache; or it has stopped, and its path records are
// due.
void serve_add(struct thread_context *context);
void serve_remove(struct thread_context *context);
// For the engine: does what a context has asked for, if there is room, and returns the address to
// go on at.
uint64_t serve_request(struct thread_context *context);
