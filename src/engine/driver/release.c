#include "engine/driver/release.h"

#include "engine/cache/runtime/cache.h"
#include "engine/driver/rseq.h"
#include "engine/driver/vacate.h"
#include "engine/repeat/repeat.h"
#include "engine/task/cpu_share.h"
#include "engine/task/path_log.h"
#include "engine/task/signals.h"
#include "target/procfs.h"
#include "util/message.h"

void release_begin(struct process *process)
{
    if (process->leaving)
        return;
    process->leaving = true;
    process->run->has_untraced = true;
    ARRAY_FOR_EACH(thread, process->threads) {
        if ((*thread)->activity != THREAD_SETTLED)
            thread_interrupt(*thread);
    }
}

void release_for(struct process *process, const char *reason)
{
    if (process->leaving)
        return;
    message_warning("process %d (%s) runs on uncounted: %s", process->record->pid,
                    process->record->path, reason);
    process->run->complete = false;
    release_begin(process);
}

void release_if_unreadable(struct process *process)
{
    struct thread_status status;

    if (process->space)
        return;
    // A process that is being killed has no memory left, and nothing more to count.
    ARRAY_FOR_EACH(thread, process->threads) {
        if (procfs_status((*thread)->tid, &status) && status.has_memory)
            release_for(process, "we may not read its memory");
    }
    release_begin(process);
}

void release_space(struct thread *thread, struct space *next)
{
    struct space *space = thread->process->space;

    rseq_abort(thread);
    vacate_end(thread);
    cache_retire(thread);
    if (space && space->users == 1) {
        cache_release(space->cache);
        space->cache = NULL;
    }
    process_set_space(thread->process, next);
}

void release_check_space(const struct thread *thread)
{
    const struct process *process = thread->process;

    if (process->space && process->space->users == 1 && process->threads.count == 1) {
        cache_check_code(process->space->cache);
        cache_approve(process->space->cache, thread);
    }
}

static void destroy(struct thread *thread)
{
    cpu_share_end(&thread->process->run->cpu_share);
    rseq_abort(thread);
    vacate_end(thread);
    cache_retire(thread);
    path_log_notice(thread, NOTICE_THREAD_END, NULL, 0);
    repeat_thread_gone(thread);
    if (thread->process->threads.count == 1)
        release_space(thread, NULL);
    thread_destroy(thread);
}

// The child of a vfork wakes its parent before we hear that it has left their address space.
static bool cache_is_still_needed(const struct process *process)
{
    if (process->space->users == 1)
        return false;
    MAP_FOR_EACH(entry, &process->run->threads) {
        const struct process *other = ((struct thread *)entry->value)->process;

        if (other->space == process->space && !other->leaving)
            return true;
    }
    return false;
}

// Calls of ours are beyond a 32-bit program.
static void undo_changes(struct process *process)
{
    struct thread *first = process->threads.items[0];

    if (!process->space || first->regs.cs != CODE_SEGMENT_64)
        return;
    if (!cache_is_still_needed(process))
        vacate_cache(first);
    repeat_let_go(first);
    signals_restore_trap(first);
    ARRAY_FOR_EACH(thread, process->threads)
        rseq_restore(*thread);
}

static void detach(struct thread *thread)
{
    repeat_thread_detaching(thread);
    signals_set_mask(thread, MASK_EXPOSED);
    if (!thread_run(thread, THREAD_DETACHED, PTRACE_DETACH, 0))
        thread_set_activity(thread, THREAD_DYING);
}

static void detach_if_all_parked(struct process *process)
{
    ARRAY_FOR_EACH(thread, process->threads) {
        if ((*thread)->activity != THREAD_PARKED)
            return;
    }
    cpu_share_end(&process->run->cpu_share);
    undo_changes(process);

    tid_list order = procfs_threads(process->record->pid);
    ARRAY_FOR_EACH(tid, order) {
        struct thread *thread = map_get(&process->run->threads, *tid);

        if (thread && thread->activity == THREAD_PARKED)
            detach(thread);
    }
    ARRAY_FINISH(order);
    // That list has gaps if threads ended while it was read.
    for (size_t left = process->threads.count; left--;) {
        struct thread *thread = process->threads.items[left];

        if (thread->activity == THREAD_PARKED)
            detach(thread);
    }
    for (size_t left = process->threads.count; left--;) {
        if (process->threads.items[left]->activity == THREAD_DETACHED)
            destroy(process->threads.items[left]);
    }
}

void release_park(struct thread *thread)
{
    thread_set_activity(thread, THREAD_PARKED);
    detach_if_all_parked(thread->process);
}

// A main thread is reaped last, but one that had ended before we came was of no use for this.
static void hand_over_maps(const struct thread *thread)
{
    const struct process *process = thread->process;
    struct maps *maps = process->space ? &process->space->memory.maps : NULL;

    if (!maps || maps->tid != thread->tid || thread->tid == process->record->pid)
        return;
    ARRAY_FOR_EACH(sibling, process->threads) {
        if (*sibling != thread && maps_reopen(maps, (*sibling)->tid))
            return;
    }
}

void release_forget(struct thread *thread)
{
    struct process *process = thread->process;
    bool others_wait = process->leaving && process->threads.count > 1;

    hand_over_maps(thread);
    destroy(thread);
    if (others_wait)
        detach_if_all_parked(process);
}

void release_recover(struct run *run)
{
    tid_list tids = {0};

    MAP_FOR_EACH(entry, &run->threads)
        ARRAY_PUSH(tids, (pid_t)entry->key);
    ARRAY_FOR_EACH(tid, tids) {
        struct thread *thread = map_get(&run->threads, *tid);

        if (thread && thread->activity == THREAD_DETACHED)
            release_forget(thread);
        else if (thread &&
                 (thread->activity == THREAD_SETTLED || thread->activity == THREAD_PARKED))
            release_park(thread);
    }
    ARRAY_FINISH(tids);
}
