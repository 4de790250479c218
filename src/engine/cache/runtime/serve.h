// Attending to the threads that run in a cache, without stopping them. Each asks through its
// context and spins for a moment; if no answer comes, it traps.
#pragma once

#include "engine/task/task.h"

// Whether some thread is in a cache, and polling for its requests has been paying off.
bool serve_is_worthwhile(void);
// How many threads are in a cache.
size_t serve_count(void);
// Tells the threads whether serve_poll is being called.
void serve_announce(bool polling);
bool serve_is_polling(void);
// Watches for a moment, and answers the threads that ask. False if none did.
bool serve_poll(void);

// For now and then: chooses anew the threads to watch, if there are too many for all.
void serve_review(void);

// Spends a few microseconds on making their code faster. Returns when there is more to do.
uint64_t serve_improve(uint64_t now);

// Delivers the path records that these threads have written so far.
void serve_drain(void);

// Roughly how many instructions these threads have counted. Sets `where` to a busy one.
uint64_t serve_estimate(const struct xtrace_insn **where);

// For the engine: a context's thread enters the cache; or it has stopped, and its path records are
// due.
void serve_add(struct thread_context *context);
void serve_remove(struct thread_context *context);
// For the engine: does what a context has asked for, if there is room, and returns the address to
// go on at.
uint64_t serve_request(struct thread_context *context);
