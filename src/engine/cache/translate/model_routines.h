// The shared routines that make a check of I1 or D1, and where the models' code finds things.
//
// A routine is called with rsp in the context, the address in r11 and the latest time in rcx, which
// it raises. It drops the check's tag, which was pushed before the call. It may change rax, r11 and
// the flags. No register but MODEL_REGISTERS may be spilled.
#pragma once

#include "engine/cache/translate/emitter.h"
#include "models/inline_models.h"

#define MODEL_REGISTERS (BIT(RAX) | BIT(RCX) | BIT(RSP) | BIT(R11))

// By how much a check can raise the time, in its own code and a routine together.
enum { TIMES_PER_CHECK = 4 };

// What the context's `model_stack` holds.
enum { STACKED_RETURN, STACKED_TAG, STACKED_FLAGS };

#define FRONT_SLOT(field) (CONTEXT_FRONT_SLOT + (uint32_t)offsetof(struct core_front, field))

_Static_assert(sizeof(struct core_front) + MOST_INLINE_LINES * sizeof(struct cache_way) <=
                   CONTEXT_FRONT_BYTES,
               "the front fits");

// So a hint leads from rsp to its way with a displacement of one byte.
#define HINT_BIAS (FRONT_SLOT(ways) - SLOT(model_stack))
// With a hint added, the slot of a field of its way.
#define WAY_SLOT(field) (SLOT(model_stack) + (uint32_t)offsetof(struct cache_way, field))

// A slot, by way of rsp while that points at one of those.
static inline struct x86_address model_slot(unsigned top, uint32_t slot)
{
    return x86_at(RSP, (int32_t)(slot - SLOT(model_stack) - top * sizeof(uint64_t)));
}

// The same, with a register added.
static inline struct x86_address model_slot_by(unsigned top, uint32_t slot, enum general index)
{
    return x86_at_sum(RSP, index, model_slot(top, slot).displacement);
}

// Leaves in rax what picks the hint for the line of the address in a register, and
// returns where that hint is. The line is that many `further` on.
struct x86_address model_find_hint(struct zone *out, unsigned top, enum cache_level level,
                                   unsigned line_bits, enum general address, unsigned further);

// Writes the routines, if the run needs them.
void model_routines_write(struct translator *translator);
