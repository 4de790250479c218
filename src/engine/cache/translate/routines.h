// The code that all fragments share. It outlasts a flush, so a thread may wait in it.
#pragma once
#include "engine/cache/translate/translator.h"

// Tables that work on a byte without touching the flags: how many bits it has set, and its lowest
// 1, 2, 4 or 8 bits.
#define ROUTINES_BIT_COUNTS (ARENA_ROUTINES + 1024)
#define ROUTINES_LOW_BITS(bits) (ROUTINES_BIT_COUNTS + 256 * (1 + __builtin_ctz(bits)))

#define ROUTINES_FOR_MODELS ROUTINES_LOW_BITS(16)

void routines_write(struct translator *translator);

// Makes the routine for system calls stop at every one.
void routines_stop_at_every_syscall(struct translator *translator);
