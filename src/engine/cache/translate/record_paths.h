// Code that records path records. Each value is put aside in the context as it becomes known, and
// the exit copies those of its path into the ring. A thread that stops in between has them all at
// hand.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/cache/translate/arena.h"
#include "engine/cache/translate/fragment.h"
#include "engine/cache/translate/translator.h"

// The path along a fragment's first instructions, or NULL if the sink has no use for it.
// `taken` is about the last of them.
const struct path *recorded_path(const struct translator *translator,
                                 const struct fragment *fragment, unsigned done, bool taken,
                                 bool unfinished);

// Stores the time stamp counter. rax and rdx must be spilled.
void record_time(struct zone *out, uint32_t slot);
