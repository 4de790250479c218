// The part of a thread's context that belongs to the inline form of the cache and branch models
// (translate/model_code.h). In a run without that, these do nothing.
#pragma once

#include "engine/cache/runtime/thread_context.h"
#include "engine/cache/translate/state_map.h"

// The front of the thread's core lives in its context for as long as it has that.
void model_state_move_in(struct thread_context *context);
void model_state_move_out(struct thread_context *context);

// For what the thread has written to its ring.
void model_state_take_reports(struct thread_context *context, const uint64_t *words, size_t count);

// For a thread that has stopped under `state`, and whose ring has been emptied. If it was running
// the models, this does the rest of that, and returns the state that would have come next.
struct state_entry model_state_finish(struct thread *thread, struct state_entry state);

// Delivers a context's counts of mispredictions, and sets them to 0.
void model_state_tally(struct thread_context *context);
