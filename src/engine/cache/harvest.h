// Turning counters into tallies.
#pragma once

#include "engine/cache/fragment.h"

// Tallies a lane's counters and sets them to 0. Its thread must not be in translated code.
void harvest_lane(struct lane *lane);

// Tallies one run of a fragment's first legs. `taken` is about the last of them.
void harvest_part(struct thread *thread, const struct fragment *fragment, unsigned done,
                  bool taken);

// Roughly how many instructions a running lane has counted. `where` becomes the most counted.
uint64_t harvest_estimate(const struct lane *lane, const struct xtrace_insn **where);
