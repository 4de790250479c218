#include "engine/cache/translate/arena.h"

#include <assert.h>
#include <sys/mman.h>

#include "util/sorted.h"

enum { MOST_NEW_UNITS = 12 };

void arena_finish(struct arena *arena)
{
    for (size_t i = 0; i < arena->size / UNIT_BYTES; i++)
        ARRAY_FINISH(arena->units[i].states);
}

bool arena_has_room(const struct arena *arena)
{
    return arena->used + MOST_NEW_UNITS * UNIT_BYTES <= arena->size;
}

void arena_reset(struct arena *arena)
{
    for (size_t i = ARENA_FIXED_BYTES / UNIT_BYTES; i < arena->used / UNIT_BYTES; i++)
        arena->units[i].states.count = 0;
    arena->used = ARENA_FIXED_BYTES;
    arena->hot = arena->warm = arena->cold = arena->aside = arena->literals =
        (struct zone){.arena = arena};
}

void zone_reserve(struct zone *zone, uint32_t size)
{
    struct arena *arena = zone->arena;

    assert(size <= UNIT_BYTES);
    if (zone->at + size <= zone->end)
        return;
    zone->at = arena->used;
    zone->end = arena->used += UNIT_BYTES;
    assert(arena->used <= arena->size);
    // One call is cheaper than a fault for each page.
    if (zone == &arena->warm)
        madvise(arena->bytes + zone->at, UNIT_BYTES, MADV_POPULATE_WRITE);
}

void zone_add_state(struct zone *zone, struct state_entry state)
{
    struct arena_unit *unit = &zone->arena->units[zone->at / UNIT_BYTES];

    assert(zone->at < zone->end);
    state.offset = zone->at;
    if (unit->states.count && unit->states.items[unit->states.count - 1].offset == state.offset)
        unit->states.count--;
    ARRAY_PUSH(unit->states, state);
}

const struct state_entry *arena_find_state(const struct arena *arena, uint64_t address)
{
    uint64_t offset = address - arena->address;

    if (offset >= arena->used)
        return NULL;
    return sorted_last_up_to(SORTED_BY(arena->units[offset / UNIT_BYTES].states, offset), offset);
}
