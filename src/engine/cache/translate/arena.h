// The memory that holds one address space's translated code. We write it; the program can only read
// and run it. It lies at different addresses in the two processes, so a *place* in it is an offset.
#pragma once

#include <stdbool.h>

#include "engine/cache/translate/state_map.h"
#include "util/array.h"

enum {
    UNIT_BYTES = 64 << 10,

    // The fixed parts, which outlast a flush.
    ARENA_ROUTINES = 0,
    ARENA_SYSCALL_TABLE = UNIT_BYTES, // a byte for each value of ax
    ARENA_FIXED_BYTES = ARENA_SYSCALL_TABLE + UNIT_BYTES,

    ARENA_MOST_BYTES = 128 << 20,
};

// A write position in the arena. A zone takes one unit (UNIT_BYTES) of the arena at a time.
struct zone {
    struct arena *arena;
    uint32_t at, end;
};

struct arena_unit {
    ARRAY(struct state_entry) states; // in order of offset
};

struct arena {
    // The translator's client provides the memory. It may raise `size` at any time.
    uint8_t *bytes;
    uint64_t address; // of those bytes, in the program
    uint32_t size;    // a multiple of UNIT_BYTES

    uint32_t used;
    struct arena_unit units[ARENA_MOST_BYTES / UNIT_BYTES];
    struct zone hot;      // second translations, of fragments that run often
    struct zone warm;     // first translations
    struct zone cold;     // code that runs once
    struct zone aside;    // what the inline models do seldom
    struct zone literals; // addresses that the code loads
};

// Frees the state map. The memory stays the client's.
void arena_finish(struct arena *arena);

// Whether there is room for one more fragment, with its links.
bool arena_has_room(const struct arena *arena);

// Forgets all but the fixed parts.
void arena_reset(struct arena *arena);

// Makes sure that the next `size` bytes of a zone are contiguous. The arena must have room.
void zone_reserve(struct zone *zone, uint32_t size);
// Adds a state map entry that holds from the zone's current place on.
void zone_add_state(struct zone *zone, struct state_entry state);

// The state map entry that holds at an address in the program; NULL if that is not in our code.
const struct state_entry *arena_find_state(const struct arena *arena, uint64_t address);
