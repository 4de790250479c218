// Leases spare a hot loop of changeable code its comparisons (guard.c).
//
// A fragment that has compared its first stretch takes a lease: a byte of the thread's context that
// counts LEASE_RUNS runs down. It has a second entry, which skips the comparison while the lease
// lasts. Only exits from the first stretches of its *group* are linked to that: of the fragments
// that begin in the same page, and so test their stores against the same window (store_check.h).
// Every other way in ends all of the thread's leases.
//
// So a thread sees its own stores at once. It sees another's at its next call, return, indirect
// jump, atomic or serializing instruction or stop, and after LEASE_RUNS rounds at the latest. The
// CPU's manuals promise no more than the serializing instruction.
#pragma once

#include "engine/cache/translate/emitter.h"
#include "engine/cache/translate/fragment_plan.h"

enum { LEASE_RUNS = 128, LEASE_MOST_BYTES = 160 };

// Gives a hot path a lease if it seems to be part of a loop. Its first stretch ends at `end`.
void lease_plan(struct translator *translator, struct fragment *fragment,
                const struct fragment_plan *plan, unsigned end);

// For the usual entry. Returns the place after it, where the comparison must follow.
// LOOKUP_REGISTERS are spilled, and no others.
uint32_t lease_emit_ending_all(struct emitter *emitter);

// After the comparison, which begins at `comparing`: takes the lease, and writes the second entry.
void lease_emit_entry(struct emitter *emitter, struct fragment *fragment, uint32_t comparing);

// As entry_registers and entry_place, but for the second entry if the exit may use it. The latter
// reads the exit's `kept`.
uint16_t lease_entry_registers(const struct exit *exit, const struct fragment *to,
                               uint16_t spilled);
uint32_t lease_entry_place(const struct exit *exit, const struct fragment *to);
