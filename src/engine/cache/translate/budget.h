// The budget: how much virtual time a thread of a repeatable run may still use.
//
// A fragment pays for all its instructions at once, near its start, and a side exit gives back what
// has not run. A thread that cannot pay traps, and the step engine runs the rest of its turn. So a
// turn ends at the same instruction however the code was cut into fragments.
#pragma once

#include "engine/cache/translate/emitter.h"

// The context holds this much less than is left, which covers what runs before a fragment pays.
enum { BUDGET_MARGIN = 12 };

// What a fragment's instructions cost, from the index `first` up to `end`.
uint32_t budget_cost(const struct fragment *fragment, unsigned first, unsigned end);
// What an exit gives back.
uint32_t budget_refund(const struct exit *exit);

// Leaves in rax the time before an instruction of the fragment, or between fragments if that is
// NULL. rax and rdx must be spilled.
void budget_emit_time(struct emitter *emitter, const struct fragment *fragment, unsigned index);
// Writes `rdtsc` or `rdtscp` so that it reads the virtual time. False for any other instruction.
bool budget_emit_time_stamp(struct emitter *emitter, struct fragment *fragment, unsigned index);
