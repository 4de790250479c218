// The shared routines that make a check of I1 or D1 which has proved to be no plain hit, and what
// all of the models' code has in common.
//
// A routine is called with rsp in the context, the check's address in r11 and the latest time in
// rcx, which it raises. It drops the check's tag, which was pushed before the call. It may change
// rax, r11 and the flags, and it spills rdx, rsi and rdi. If its report fills the ring, it waits
// for room, so exits need not look.
#pragma once

#include "engine/cache/translate/emitter.h"
#include "models/inline_models.h"

// By how much a check can raise the time, in its own code and a routine together.
enum { TIMES_PER_CHECK = 6 };

// What the context's `model_stack` holds.
enum { STACKED_CHECK_RETURN, STACKED_TAG, STACKED_LIST_RETURN };

// The `done` of STATE_CHECKING.
enum model_progress {
    // In a check's routine, 1 once any miss is reported. In that for lists, how many effects have
    // been made beyond those of the items before the one in hand.
    PROGRESS_EFFECTS = 3,
    PROGRESS_IN_LIST = 4,
    PROGRESS_AT_ITEM = 8,    // of a list, and r8 points at it
    PROGRESS_PAST_LIST = 16, // all effects are made
};

#define FRONT_SLOT(field) (CONTEXT_FRONT_SLOT + (uint32_t)offsetof(struct core_front, field))
_Static_assert(sizeof(struct core_front) + MOST_INLINE_LINES * sizeof(struct cache_way) <=
                   CONTEXT_FRONT_BYTES,
               "the front fits");

// So a hint is the slot of its way.
#define HINT_BIAS FRONT_SLOT(ways)
// Fields of the way whose slot is in rax.
#define WAY_START x86_at_slot(RAX, offsetof(struct cache_way, start))
#define WAY_TIME x86_at_slot(RAX, offsetof(struct cache_way, time))

// These keep the flags in SLOT(before). Both change rax.
void model_save_flags(struct zone *out);
void model_restore_flags(struct zone *out);

// Returns where the hint is for the line of the address in a register. That takes rax.
struct x86_address model_find_hint(struct zone *out, enum cache_level level, unsigned line_bits,
                                   enum general address);

// Writes the routines, if the run needs them.
void model_routines_write(struct translator *translator);
