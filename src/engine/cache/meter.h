// A meter is a counter on a fragment's path, where the flags are dead and one `inc` will do. It
// stands in for the counter of one exit ahead, which is taken as often as the meter is passed and
// no other exit is. That exit can then jump straight to its target.
#pragma once

#include "engine/cache/emitter.h"
#include "engine/cache/plan.h"

// Chooses the legs that have a meter in front, and the exit that each stands in for.
void meter_place(struct fragment *fragment, struct plan *plan);

// Writes a leg that has a meter.
void meter_emit_leg(struct emitter *emitter, struct fragment *fragment, unsigned index);

// The exit whose meter was the last to count all that this one's counter has, or NULL.
struct exit *meter_upstream(const struct exit *exit);

// How often each of a fragment's exits was taken, from the counters of a lane that stands still.
void meter_read(const struct fragment *fragment, const uint64_t *counters, uint64_t *runs);
