#include "engine/repeat/placement.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include "engine/repeat/call_access.h"

// Above the executable, its heap and the cache.
#define PLACEMENT_BOTTOM UINT64_C(0x600000000000)

struct page_span {
    uint64_t start, end;
};

// The addresses that are taken, in order. No two spans touch.
struct placement {
    size_t count;
    struct page_span taken[];
};

static size_t size_for(size_t count)
{
    return sizeof(struct placement) + count * sizeof(struct page_span);
}

static uint64_t whole_pages(uint64_t size)
{
    return (size + PAGE_BYTES - 1) & -(uint64_t)PAGE_BYTES;
}

static void mark(struct space *space, uint64_t start, uint64_t size, bool is_taken)
{
    struct placement *placement =
        xreallocarray(space->placement, 1, size_for(space->placement->count + 1));
    struct page_span span = {start, start + whole_pages(size)}, pieces[2];
    size_t first = 0, past, count = 0;

    space->placement = placement;
    while (first < placement->count && placement->taken[first].end < span.start)
        first++;
    for (past = first; past < placement->count && placement->taken[past].start <= span.end;)
        past++;

    struct page_span whole = span;

    if (past > first && placement->taken[first].start < span.start)
        whole.start = placement->taken[first].start;
    if (past > first && placement->taken[past - 1].end > span.end)
        whole.end = placement->taken[past - 1].end;
    if (is_taken)
        pieces[count++] = whole;
    if (!is_taken && whole.start < span.start)
        pieces[count++] = (struct page_span){whole.start, span.start};
    if (!is_taken && span.end < whole.end)
        pieces[count++] = (struct page_span){span.end, whole.end};
    array_splice((char *)placement->taken, &placement->count, sizeof span, first, past - first,
                 pieces, count);
}

static bool is_free(const struct placement *placement, uint64_t start, uint64_t size)
{
    for (size_t i = 0; i < placement->count; i++) {
        if (placement->taken[i].start < start + size && placement->taken[i].end > start)
            return false;
    }
    return true;
}

// 0 if there is no room.
static uint64_t find_room(const struct placement *placement, uint64_t size)
{
    uint64_t top = PLACEMENT_TOP;

    if (!size || size > PLACEMENT_TOP - PLACEMENT_BOTTOM)
        return 0;

    for (size_t i = placement->count;
         i-- && top >= PLACEMENT_BOTTOM + size && placement->taken[i].end > top - size;) {
        if (placement->taken[i].start < top)
            top = placement->taken[i].start;
    }
    return top >= PLACEMENT_BOTTOM + size ? top - size : 0;
}

void placement_begin(struct space *space)
{
    space->placement = xcalloc(1, size_for(0));
    maps_refresh(&space->memory.maps);
    ARRAY_FOR_EACH(mapping, space->memory.maps.known)
        mark(space, mapping->start, mapping->end - mapping->start, true);
}

void placement_inherit(struct space *space, const struct space *parent)
{
    if (!space->placement && parent && parent->placement)
        space->placement = xmemdup(parent->placement, size_for(parent->placement->count));
}

static void place_mmap(struct thread *thread, const struct placement *placement)
{
    const uint64_t *arguments = thread->call.arguments;
    uint64_t size = whole_pages(arguments[1]), address = find_room(placement, size);

    if (!address || arguments[3] & (MAP_FIXED | MAP_FIXED_NOREPLACE | MAP_32BIT | MAP_HUGETLB) ||
        (arguments[0] && is_free(placement, arguments[0] & -(uint64_t)PAGE_BYTES, size)))
        return;
    call_replace_argument(thread, 0, address);
    call_replace_argument(thread, 3, arguments[3] | MAP_FIXED_NOREPLACE);
}

static void place_mremap(struct thread *thread, const struct placement *placement)
{
    const uint64_t *arguments = thread->call.arguments;
    uint64_t old_size = whole_pages(arguments[1]), size = whole_pages(arguments[2]);
    uint64_t address = find_room(placement, size);

    if (!address || arguments[3] != MREMAP_MAYMOVE || size <= old_size ||
        (old_size && is_free(placement, arguments[0] + old_size, size - old_size)))
        return;
    call_replace_argument(thread, 3, MREMAP_MAYMOVE | MREMAP_FIXED);
    call_replace_argument(thread, 4, address);
}

void placement_entered(struct thread *thread)
{
    const struct placement *placement = thread->process->space->placement;

    if (placement && thread->call.number == SYS_mmap)
        place_mmap(thread, placement);
    else if (placement && thread->call.number == SYS_mremap)
        place_mremap(thread, placement);
}

void placement_succeeded(struct thread *thread)
{
    struct space *space = thread->process->space;
    const uint64_t *arguments = thread->call.arguments, result = call_result(thread);
    const struct mapping *segment;

    switch (space->placement ? thread->call.number : -1) {
    case SYS_mmap:
        mark(space, result, arguments[1], true);
        break;
    case SYS_munmap:
        mark(space, arguments[0], arguments[1], false);
        break;
    case SYS_mremap:
        if (arguments[1] && !(arguments[3] & MREMAP_DONTUNMAP))
            mark(space, arguments[0], arguments[1], false);
        mark(space, result, arguments[2], true);
        break;
    case SYS_shmat:
        maps_refresh(&space->memory.maps);
        if ((segment = maps_find(&space->memory.maps, result)))
            mark(space, result, segment->end - result, true);
        break;
    default:
        break;
    }
}
