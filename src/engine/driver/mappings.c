#include "engine/driver/mappings.h"

#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include "engine/cache/runtime/cache.h"
#include "engine/code/syscall_class.h"

struct range {
    uint64_t start, end;
};

static struct range pages_of(uint64_t address, uint64_t size)
{
    const uint64_t page = -(uint64_t)PAGE_BYTES;
    uint64_t end;

    if (__builtin_add_overflow(address, size, &end) || end > page)
        end = page;
    return (struct range){address & page, (end + PAGE_BYTES - 1) & page};
}

static void forget(struct space *space, struct range range)
{
    if (range.start >= range.end)
        return;
    maps_forget(&space->memory.maps, range.start, range.end);
    cache_forget(space->cache, range.start, range.end);
}

static void renew_anonymous(struct space *space, struct range range, int protection)
{
    if (range.start >= range.end)
        return;
    maps_note_anonymous(&space->memory.maps, range.start, range.end, protection);
    cache_forget(space->cache, range.start, range.end);
}

// The call does not say where the segment ends, and mprotect may have cut it up.
static void forget_shared(struct space *space, uint64_t address)
{
    const struct maps *maps = &space->memory.maps;

    for (size_t i = maps->known.count; i-- && maps->known.items[i].start >= address;) {
        if (maps->known.items[i].shared)
            forget(space, (struct range){maps->known.items[i].start, maps->known.items[i].end});
    }
}

static void follow_mmap(struct space *space, const uint64_t *arguments, uint64_t result,
                        bool failed)
{
    uint64_t flags = arguments[3];

    if (failed && !(flags & MAP_FIXED))
        return;
    if (failed)
        forget(space, pages_of(arguments[0], arguments[1]));
    else if ((flags & (MAP_TYPE | MAP_ANONYMOUS | MAP_HUGETLB)) == (MAP_PRIVATE | MAP_ANONYMOUS))
        renew_anonymous(space, pages_of(result, arguments[1]), (int)arguments[2]);
    else
        forget(space, pages_of(result, arguments[1]));
}

// A call that fails may still have done part of its work.
void mappings_follow_call(struct space *space, const struct system_call *call, uint64_t result,
                          bool failed)
{
    const uint64_t *arguments = call->arguments;
    struct range named = pages_of(arguments[0], arguments[1]);

    switch (call->number) {
    case SYS_mmap:
        follow_mmap(space, arguments, result, failed);
        break;
    case SYS_mremap:
        if (!failed)
            forget(space, pages_of(result, arguments[2]));
        forget(space, named);
        break;
    case SYS_mprotect:
        if (!failed && maps_is_anonymous(&space->memory.maps, named.start, named.end))
            renew_anonymous(space, named, (int)arguments[2]);
        else
            forget(space, named);
        break;
    case SYS_munmap:
    case SYS_pkey_mprotect:
    case SYS_remap_file_pages:
        forget(space, named);
        break;
    case SYS_madvise: // may put a patched page back as the file has it
        cache_forget(space->cache, named.start, named.end);
        break;
    case SYS_shmat:
        if (arguments[2] & SHM_REMAP)
            forget(space, pages_of(0, UINT64_MAX));
        break;
    case SYS_shmdt:
        forget_shared(space, arguments[0]);
        break;
    case SYS_pwrite64: // some JIT compilers write their code through /proc/self/mem
        if (!failed && arguments[3] >> 8 * FILE_OFFSET_BYTES)
            forget(space, pages_of(arguments[3], result));
        break;
    default:
        break;
    }
}
