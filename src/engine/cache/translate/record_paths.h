// The instrumentation that writes path records. Each value is saved in the context as it becomes
// known, and the exit copies the values of its path into the ring. So if a thread stops before an
// exit, the tracer finds all its values in the context.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "engine/cache/translate/arena.h"
#include "engine/cache/translate/emitter.h"
#include "engine/cache/translate/fragment.h"
#include "engine/cache/translate/translator.h"

// The path along a fragment's first instructions, or NULL if the sink has no use for it. `taken`
// says whether the last of them was a taken branch.
const struct path *recorded_path(const struct translator *translator,
                                 const struct fragment *fragment, unsigned done, bool taken,
                                 bool unfinished);

// Stores the time stamp counter, as of an instruction of the fragment, which may be NULL between
// two. rax and rdx must be spilled.
void record_time(struct emitter *emitter, const struct fragment *fragment, unsigned index,
                 uint32_t slot);

// An `after_exit` hook for code that has added to the ring. LOOKUP_REGISTERS must be spilled.
void record_ask_if_ring_is_full(struct emitter *emitter, struct exit *exit);

// After an exit, with just LOOKUP_REGISTERS spilled: unless rcx is 0, asks the tracer for the
// exit's target as if its lookup had failed.
void record_ask_unless_zero(struct emitter *emitter, const struct exit *exit);
