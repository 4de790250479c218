// The tracer's side of translate/span_checks.h.
#pragma once

#include "engine/cache/translate/state_map.h"

struct cache;
struct thread;
struct thread_context;

// Empties the filter of a context that a thread has just taken.
void span_log_begin(struct thread_context *context);

// Delivers what the thread has logged since the last call. It may be running.
void span_log_deliver(struct thread_context *context);

// For a thread that has stopped where `state` holds. Delivers its log. If it is in the routine,
// takes it out of that. Returns the state that then holds.
struct state_entry span_log_stop(struct thread *thread, struct state_entry state);

// The rest do nothing unless the sink takes spans.

// Delivers the unchecked spans of a fragment's first `done` instructions. The thread has the
// program's registers.
void span_log_unchecked(struct thread *thread, const struct fragment *fragment, unsigned done);

// Before a NOTICE_AREA: delivers what all threads of the cache have logged, and makes them log the
// lines of that range again. They may be running. Accepts NULL.
void span_log_forget(struct cache *cache, uint64_t start, uint64_t end);
