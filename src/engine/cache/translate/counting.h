// Counting. Each exit of a fragment has a count slot, and an instruction has run as often as the
// exits after it were taken.
//
// An exit usually raises its slot itself, in a stub. But where the flags are dead on the path, a
// single `inc` there is cheaper: an *inline count*. It counts for one exit further on, whose runs
// are then the inline count less the runs of the other exits that follow it. That exit needs no
// stub, and jumps straight to its target.
#pragma once

#include "engine/cache/translate/emitter.h"

// Gives a new exit the slot of the last inline count, if the plan says that it is the one.
void inline_count_assign(const struct emitter *emitter, struct exit *exit, bool is_counted_inline);

// The exit whose inline count was the last to count all that this one's count slot has, or NULL.
struct exit *inline_count_upstream(const struct exit *exit);

// How often each of a fragment's exits was taken, from the count slots of a context that stands
// still.
void inline_count_read(const struct fragment *fragment, const uint64_t *count_slots,
                       uint64_t *runs);
