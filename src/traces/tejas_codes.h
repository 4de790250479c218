// Tejas's packet codes, on which the checksum of the sync trace rests too.
#pragma once

#include <xtrace/counter.h>

enum tejas_code {
    TEJAS_NO_CODE = 0,
    TEJAS_MEMREAD = 2,
    TEJAS_MEMWRITE = 3,
    TEJAS_TAKEN = 4,
    TEJAS_NOTTAKEN = 5,
    TEJAS_TIMER = 8,
    // The entries of its seven routines. An exit's code is one more.
    TEJAS_BCAST = 10,
    TEJAS_SIGNAL = 12,
    TEJAS_LOCK = 14,
    TEJAS_UNLOCK = 16,
    TEJAS_JOIN = 18,
    TEJAS_CONDWAIT = 20,
    TEJAS_BARRIERWAIT = 22,
    TEJAS_BARRIERINIT = 26,
    TEJAS_ASSEMBLY = 27,
};

// The code of a sync event if it belongs to one of the seven routines. Their try and timed forms
// have none.
enum tejas_code tejas_sync_code(const struct xtrace_event *event);
