#include "engine/driver/vacate.h"

#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "engine/cache/runtime/cache.h"
#include "engine/cache/runtime/cache_state.h"
#include "engine/driver/restart.h"

bool vacate_cache(struct thread *thread)
{
    struct space *space = thread->process->space;
    const struct map *threads = &thread->process->run->threads;
    bool is_empty = true;

    if (!space->cache)
        return true;
    MAP_FOR_EACH(entry, threads) {
        struct thread *other = entry->value;

        if (other->process->space == space && other->activity == THREAD_IN_CACHE) {
            thread_interrupt(other);
            is_empty = false;
        }
    }
    if (!is_empty)
        return false;
    MAP_FOR_EACH(entry, threads) {
        if (((struct thread *)entry->value)->process->space == space)
            cache_retire(entry->value);
    }
    cache_check_code(space->cache);
    cache_withdraw(space->cache, thread);
    cache_destroy(space->cache);
    space->cache = NULL;
    return true;
}

static bool names_cache(const struct system_call *call, const struct cache *cache)
{
    const uint64_t *arguments = call->arguments;

    switch (call->number) {
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_madvise:
    case SYS_remap_file_pages:
        return cache_overlaps(cache, arguments[0], arguments[1]);
    case SYS_mremap:
        return cache_overlaps(cache, arguments[0], arguments[1]) ||
               cache_overlaps(cache, arguments[0], arguments[2]) ||
               ((arguments[3] & MREMAP_FIXED) && cache_overlaps(cache, arguments[4], arguments[2]));
    case SYS_shmat: // its size is not in the call
        return arguments[1] && cache_overlaps(cache, arguments[1], UINT64_MAX);
    case SYS_mlockall:
        return arguments[0] & MCL_CURRENT;
    case SYS_shmdt:
        return cache_overlaps(cache, arguments[0], 1);
    default:
        return false;
    }
}

static void begin(struct thread *thread)
{
    thread->process->space->vacated += !thread->vacating;
    thread->vacating = true;
}

bool vacate_for_call(struct thread *thread)
{
    const struct cache *cache = thread->process->space->cache;

    if (!cache || !names_cache(&thread->call, cache))
        return true;
    begin(thread);
    return vacate_cache(thread);
}

void vacate_if_in_the_way(struct thread *thread)
{
    const struct process *process = thread->process;
    long number = thread->call.number;
    struct rlimit limit;

    if ((long)thread->regs.rax == -ENOMEM &&
        (number == SYS_mmap || number == SYS_mremap || number == SYS_shmat) &&
        process->space->cache && prlimit(thread->tid, RLIMIT_AS, NULL, &limit) == 0 &&
        limit.rlim_cur != RLIM_INFINITY) {
        begin(thread);
        restart_anyway(thread);
    }
}

void vacate_end(struct thread *thread)
{
    if (thread->vacating)
        thread->process->space->vacated--;
    thread->vacating = false;
}
