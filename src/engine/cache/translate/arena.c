#include "engine/cache/translate/arena.h"

#include <assert.h>
#include <errno.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "util/sorted.h"

enum { FIRST_BYTES = 4 << 20, MOST_NEW_UNITS = 12 };

// Linux puts position-independent executables in this range, and nothing in the terabytes below
// one. Just under it, we move none of the program's mappings, and can reach its data from rip.
#define PIE_LOWEST UINT64_C(0x555555554000)
#define PIE_HIGHEST UINT64_C(0x570000000000)
#define CLEARANCE (UINT64_C(2) * ARENA_MOST_BYTES)

static uint64_t choose_address(struct maps *maps)
{
    uint64_t executable = PIE_LOWEST;

    maps_refresh(maps);
    ARRAY_FOR_EACH(mapping, maps->known) {
        if (mapping->start >= PIE_LOWEST - ARENA_MOST_BYTES && mapping->start < PIE_HIGHEST) {
            executable = mapping->start;
            break;
        }
    }

    // Failing that, under whatever the program has put there.
    uint64_t address = (executable - CLEARANCE) & -(uint64_t)FIRST_BYTES;
    for (size_t i = maps->known.count; i--;) {
        const struct mapping *mapping = &maps->known.items[i];

        if (mapping->start < address + ARENA_MOST_BYTES && mapping->end + CLEARANCE > address)
            address = (mapping->start - CLEARANCE) & -(uint64_t)FIRST_BYTES;
    }
    return address;
}

bool arena_init(struct arena *arena, struct thread *thread)
{
    arena->address = choose_address(&thread->process->space->memory.maps);
    arena->bytes =
        mmap(NULL, ARENA_MOST_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    arena->reserved = ARENA_MOST_BYTES;
    arena_reset(arena);
    if (arena->bytes == MAP_FAILED)
        return segment_give_up(thread, "mmap in xtrace", -errno);
    return arena_grow(arena, thread);
}

void arena_finish(struct arena *arena)
{
    if (arena->bytes != MAP_FAILED)
        munmap(arena->bytes, arena->reserved);
    for (size_t i = 0; i < arena->size / UNIT_BYTES; i++)
        ARRAY_FINISH(arena->units[i].states);
}

bool arena_has_room(const struct arena *arena)
{
    return arena->used + MOST_NEW_UNITS * UNIT_BYTES <= arena->size;
}

// It starts small, because it counts against the program's RLIMIT_AS.
bool arena_grow(struct arena *arena, struct thread *thread)
{
    struct segment segment = {.ours = arena->bytes + arena->size,
                              .theirs = arena->address + arena->size,
                              .size = arena->size ? arena->size : FIRST_BYTES};

    if (arena->size == arena->reserved)
        return false;
    if (!segment_attach(&segment, thread, SHM_RDONLY | SHM_EXEC)) {
        // The attempt may have left a hole in our reservation, for others to map.
        munmap(arena->bytes + arena->size, arena->reserved - arena->size);
        arena->reserved = arena->size;
        return false;
    }
    arena->size += segment.size;
    return true;
}

void arena_use_huge_pages(struct arena *arena)
{
    enum { HUGE_PAGE_BYTES = 2 << 20, COLLAPSE = 25 }; // MADV_COLLAPSE, of Linux 6.1

    for (; arena->huge < arena->used; arena->huge += HUGE_PAGE_BYTES)
        madvise(arena->bytes + arena->huge, HUGE_PAGE_BYTES, COLLAPSE);
}

void arena_reset(struct arena *arena)
{
    for (size_t i = ARENA_FIXED_BYTES / UNIT_BYTES; i < arena->used / UNIT_BYTES; i++)
        arena->units[i].states.count = 0;
    arena->used = ARENA_FIXED_BYTES;
    arena->hot = arena->warm = arena->cold = arena->literals = (struct zone){.arena = arena};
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
