// Code that filters what goes to the sink keeps some state in the context: spans (span_log.h), or
// sums of calls (call_sources.h). These are the points at which the cache lets them see to it.
#pragma once

#include "engine/cache/translate/state_map.h"

struct thread;
struct thread_context;

// A thread has taken the context.
void inline_filters_begin(struct thread_context *context);
// It is about to run in the cache, and the sink has had all its path records.
void inline_filters_enter(struct thread_context *context);
// It has stopped where `state` holds, and its ring has been delivered. Delivers the rest, and takes
// it out of STATE_FILTERING. Returns the state by which it is to be settled.
struct state_entry inline_filters_stop(struct thread *thread, struct state_entry state);
// It is about to give the context up, and may not have been settled.
void inline_filters_end(struct thread_context *context);
