// Counting. Each exit of a fragment has a count slot, and an instruction has run as often as the
// exits after it were taken.
//
// An exit usually raises its slot itself, in a stub. But where the flags are dead on the path, a
// single `inc` there is cheaper: an *inline count*. It counts for one exit further on, whose runs
// are then the inline count less the runs of the other exits that follow it. That exit needs no
// stub, and jumps straight to its target.
#pragma once

#include "engine/cache/translate/emitter.h"

// Gives a new exit the count slot of the last inline count if `is_counted_inline`, and none
// otherwise.
void inline_count_assign(const struct emitter *emitter, struct exit *exit, bool is_counted_inline);

// The exit that owns the nearest inline count before this exit, apart from this exit's own; or
// NULL. That inline count includes this exit's runs, which must be subtracted from it.
struct exit *inline_count_upstream(const struct exit *exit);

// Fills `runs` with how often each of a fragment's exits was taken. The thread that owns the count
// slots must not be running in translated code.
void inline_count_read(const struct fragment *fragment, const uint64_t *count_slots,
                       uint64_t *runs);
