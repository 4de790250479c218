#include "engine/cache/runtime/arena_memory.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/shm.h>

// The arena starts small, because it counts against the program's RLIMIT_AS.
enum { FIRST_BYTES = 4 << 20, MOST_SEGMENTS = 6 };
_Static_assert(FIRST_BYTES << (MOST_SEGMENTS - 1) == ARENA_MOST_BYTES, "each segment doubles it");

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

bool arena_memory_init(struct cache *cache, struct thread *thread)
{
    struct arena *arena = &cache->translator.arena;

    arena->address = choose_address(&cache->space->memory.maps);
    arena->bytes =
        mmap(NULL, ARENA_MOST_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (arena->bytes == MAP_FAILED)
        return segment_give_up(thread, "mmap in xtrace", -errno);
    cache->reserved_bytes = ARENA_MOST_BYTES;
    return arena_memory_grow(cache, thread);
}

bool arena_memory_is_unlimited(const struct thread *thread)
{
    struct rlimit limit;

    return prlimit(thread->tid, RLIMIT_AS, NULL, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
}

bool arena_memory_attach_again(struct cache *cache, struct thread *thread)
{
    struct segment all[MOST_SEGMENTS + 1] = {cache->contexts.segments.items[0]};
    size_t count = 1;

    // What another process has made it grow by could keep this one's stack from growing.
    if (cache->translator.arena.size > FIRST_BYTES && !arena_memory_is_unlimited(thread))
        return false;
    ARRAY_FOR_EACH(segment, cache->arena_segments)
        all[count++] = *segment;
    return choose_address(&cache->space->memory.maps) == cache->translator.arena.address &&
           segments_attach_again(all, count, thread);
}

void arena_memory_finish(struct cache *cache)
{
    ARRAY_FINISH(cache->arena_segments);
    if (cache->reserved_bytes)
        munmap(cache->translator.arena.bytes, cache->reserved_bytes);
}

bool arena_memory_grow(struct cache *cache, struct thread *thread)
{
    struct arena *arena = &cache->translator.arena;
    struct segment segment = {.ours = arena->bytes + arena->size,
                              .theirs = arena->address + arena->size,
                              .size = arena->size ? arena->size : FIRST_BYTES};

    if (arena->size == cache->reserved_bytes)
        return false;
    if (!segment_attach(&segment, thread, SHM_RDONLY | SHM_EXEC)) {
        // The attempt may have left a hole in our reservation, for others to map.
        munmap(arena->bytes + arena->size, cache->reserved_bytes - arena->size);
        cache->reserved_bytes = arena->size;
        return false;
    }
    arena->size += segment.size;
    ARRAY_PUSH(cache->arena_segments, segment);
    return true;
}

void arena_memory_use_huge_pages(struct cache *cache)
{
    enum { HUGE_PAGE_BYTES = 2 << 20, COLLAPSE = 25 }; // MADV_COLLAPSE, of Linux 6.1
    const struct arena *arena = &cache->translator.arena;

    for (; cache->huge_bytes < arena->used; cache->huge_bytes += HUGE_PAGE_BYTES)
        madvise(arena->bytes + cache->huge_bytes, HUGE_PAGE_BYTES, COLLAPSE);
}
