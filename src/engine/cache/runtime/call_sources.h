// The tracer's side of translate/call_filter.h. inline_filters.h says when each is called.
#pragma once

#include "engine/cache/translate/state_map.h"

struct thread_context;

// Empties the table of sources.
void call_sources_begin(struct thread_context *context);
// Tells the context which call is open at the sink.
void call_sources_enter(struct thread_context *context);
// Delivers the sums, and then the entry that is hidden, if there is one.
void call_sources_stop(struct thread_context *context, const struct state_entry *state);
// Delivers the sums, and sets them to 0. The thread must not be running.
void call_sources_deliver(struct thread_context *context);

// Whether a thread with a request has to stop: its ring is full of calls that a stop may let it
// sum. False unless the sink takes such sums.
bool call_sources_need_stop(const struct thread_context *context);
