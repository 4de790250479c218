// Turning counters into tallies.
#pragma once

#include "engine/cache/state.h"

// Tallies a lane's counters and sets them to 0. Its thread must not be in translated code.
void harvest_lane(struct lane *lane);

// Takes back the count of a leg's meter, if it has one, for a run that will reach no exit.
void harvest_undo_meter(struct lane *lane, const struct leg *leg);

// Tallies one run of a fragment's first legs, in place of their meters. `taken` is about the last.
void harvest_part(struct thread *thread, const struct fragment *fragment, unsigned done,
                  bool taken);

// Roughly how many instructions a running lane has counted. `where` becomes the most counted.
uint64_t harvest_estimate(const struct lane *lane, const struct xtrace_insn **where);
