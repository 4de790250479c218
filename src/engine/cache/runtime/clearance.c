#include "engine/cache/runtime/clearance.h"

#include <asm/prctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "engine/cache/runtime/arena_memory.h"
#include "engine/cache/runtime/cache.h"
#include "engine/cache/runtime/cache_state.h"

// Forgets a range that is about to change, unless it has code or the cache. Another thread could
// make us look at it again before the change.
static bool clear_range(const struct thread_context *context, uint64_t start, uint64_t size)
{
    const struct process *process = context->thread->process;
    struct maps *maps = &process->space->memory.maps;
    uint64_t end = (start + size + PAGE_BYTES - 1) & -(uint64_t)PAGE_BYTES;

    if (process->threads.count > 1 || process->space->users > 1 || start % PAGE_BYTES ||
        end <= start || cache_overlaps(context->cache, start, size) ||
        maps_have_code(maps, start, end))
        return false;
    if ((int)context->memory->spilled[RAX] != SYS_madvise)
        maps_forget(maps, start, end);
    return true;
}

bool clearance_give(const struct thread_context *context)
{
    const struct thread *thread = context->thread;
    const struct run *run = thread->process->run;
    const uint64_t *regs = context->memory->spilled;
    // To follow such a program's calls costs less than to read its maps for each piece of code.
    bool makes_code = context->cache->pages.has_generated_code;

    if (sink_takes_records(run->sink) || run->repeat ||
        filters_read_addresses(&thread->process->filters))
        return false;
    switch ((int)regs[RAX]) {
    case SYS_mmap: // under a limit, the driver has to see it fail: the cache may be to blame
        return !makes_code && !(regs[RDX] & PROT_EXEC) && !(regs[R10] & MAP_HUGETLB) &&
               arena_memory_is_unlimited(thread) &&
               (regs[RDI] ? clear_range(context, regs[RDI], regs[RSI]) : !(regs[R10] & MAP_FIXED));
    case SYS_mprotect:
        return !makes_code && !(regs[RDX] & ~(PROT_READ | PROT_WRITE)) &&
               clear_range(context, regs[RDI], regs[RSI]);
    case SYS_munmap:
    case SYS_madvise:
        return clear_range(context, regs[RDI], regs[RSI]);
    case SYS_arch_prctl:
        return (int)regs[RDI] == ARCH_SET_FS;
    case SYS_rt_sigaction: // one that only asks
        return !regs[RSI] && (int)regs[RDI] != SIGTRAP;
    default:
        return false;
    }
}
