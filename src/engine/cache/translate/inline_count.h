// An inline count is a count slot on a fragment's path, where the flags are dead and one `inc` will
// do. It stands in for the count slot of one exit ahead, which is taken as often as the inline
// count is passed and no other exit is. That exit can then jump straight to its target.
#pragma once

#include "engine/cache/translate/emitter.h"
#include "engine/cache/translate/fragment_plan.h"

// Chooses the instructions that have an inline count in front, and the exit that each stands in
// for.
void inline_count_place(struct fragment *fragment, struct fragment_plan *plan);

// Writes an instruction that has an inline count.
void inline_count_emit_instr(struct emitter *emitter, struct fragment *fragment, unsigned index);

// The exit whose inline count was the last to count all that this one's count slot has, or NULL.
struct exit *inline_count_upstream(const struct exit *exit);

// How often each of a fragment's exits was taken, from the count slots of a context that stands
// still.
void inline_count_read(const struct fragment *fragment, const uint64_t *count_slots,
                       uint64_t *runs);
