// The code that all fragments share. It outlasts a flush, so a thread may wait in it.
#pragma once

#include "engine/cache/fragment.h"

// Where the tables of lanes lie: for 2, 4 and 8 of them, how many a byte of mask bits makes active.
#define ROUTINES_LANE_TABLE(lanes) (ARENA_ROUTINES + 1024 + 256 * __builtin_ctz(lanes))

void routines_write(struct cache *cache);

// Makes the routine for system calls stop at every one.
void routines_stop_at_every_call(struct cache *cache);
