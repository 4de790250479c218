#include "engine/driver/memory_locks.h"

#include <sys/mman.h>
#include <sys/syscall.h>

#include "engine/cache/runtime/cache.h"
#include "engine/task/own_calls.h"

// Memory that is mapped under MCL_FUTURE has to fit within the limit until we have unlocked it. A
// lone thread cannot tell if we make its call again in two halves, with a roomy cache between them.
static void make_cache_meanwhile(struct thread *thread, uint64_t flags)
{
    const struct process *process = thread->process;
    const uint64_t current[6] = {flags & ~MCL_FUTURE}, future[6] = {flags & ~MCL_CURRENT};

    if (!process->run->use_cache || process->leaving || process->threads.count > 1 ||
        process->space->users > 1 || !thread_may_inject(thread, SYS_mlockall, future) ||
        thread_inject(thread, SYS_mlockall, current) != 0)
        return;
    cache_grow_early(thread);
    thread_inject(thread, SYS_mlockall, future);
}

void memory_locks_follow_call(struct thread *thread)
{
    struct space *space = thread->process->space;
    uint64_t flags = thread->call.number == SYS_mlockall ? (uint32_t)thread->call.arguments[0] : 0;

    space->locks_new_memory = false;
    if (flags & MCL_CURRENT && flags & MCL_FUTURE)
        make_cache_meanwhile(thread, flags);
    space->locks_new_memory = flags & MCL_FUTURE;
}
