#include "engine/cache/runtime/segment.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include "engine/task/own_calls.h"
#include "target/procfs.h"
#include "util/clock.h"

// A program that root started may have become another user since.
static bool hand_over(int id, pid_t tid)
{
    struct thread_status status;
    struct shmid_ds facts;

    if (!procfs_status(tid, &status) || shmctl(id, IPC_STAT, &facts) < 0)
        return false;
    facts.shm_perm.uid = status.user;
    return shmctl(id, IPC_SET, &facts) == 0;
}

// In an IPC namespace that we may not enter, our id may name another segment.
static bool is_shared(const struct segment *segment, const struct thread *thread)
{
    uint64_t *word = segment->ours;

    *word = clock_now();

    bool same = memory_word(&thread->process->space->memory, segment->theirs) == *word;
    *word = 0;
    return same;
}

bool segment_give_up(const struct thread *thread, const char *call, long result)
{
    const struct process *process = thread->process;
    char *why = process->run->why_no_memory;
    size_t size = sizeof process->run->why_no_memory;

    if (result != INJECT_FORBIDDEN)
        snprintf(why, size, "the cache could not be set up: %s: %s%s", call, strerror((int)-result),
                 result == -EAGAIN ? " (the program locks its memory; see ulimit -l)" : "");
    else if (process->filters.is_unknown)
        snprintf(why, size,
                 "the program restricts its system calls by rules that we cannot read "
                 "(root can read a seccomp filter, outside a container)");
    else
        snprintf(why, size, "the program's seccomp filter forbids %s, which the cache needs", call);
    return false;
}

static bool succeeds(struct thread *thread, const char *call, long number,
                     const uint64_t arguments[6], uint64_t wanted)
{
    long result = thread_inject(thread, number, arguments);

    return (uint64_t)result == wanted || segment_give_up(thread, call, result);
}

static bool attach_theirs(const struct segment *segment, struct thread *thread, int id, int flags)
{
    const uint64_t arguments[6] = {id, segment->theirs, flags};
    const uint64_t range[6] = {segment->theirs, segment->size};
    const uint64_t advice[6] = {segment->theirs, segment->size, MADV_DONTFORK};
    long result = thread_inject(thread, SYS_shmat, arguments);

    if (result == -EACCES && hand_over(id, thread->tid))
        result = thread_inject(thread, SYS_shmat, arguments);
    if ((uint64_t)result != segment->theirs)
        return segment_give_up(thread, "shmat", result);
    if (thread->process->space->locks_new_memory)
        thread_inject(thread, SYS_munlock, range);
    if ((is_shared(segment, thread) ||
         segment_give_up(thread, "shmat in another IPC namespace", -EINVAL)) &&
        succeeds(thread, "madvise", SYS_madvise, advice, 0))
        return true;
    thread_inject(thread, SYS_munmap, range);
    return false;
}

static bool attach_both(struct segment *segment, struct thread *thread, int flags)
{
    int id = shmget(IPC_PRIVATE, segment->size, SHM_NORESERVE | 0700);

    if (id < 0)
        return segment_give_up(thread, "shmget", -errno);
    segment->ours = shmat(id, segment->ours, segment->ours ? SHM_REMAP : 0);

    int error = errno;
    // Linux still lets it be attached, and frees it however we and the program end.
    shmctl(id, IPC_RMID, NULL);
    if (segment->ours == MAP_FAILED)
        return segment_give_up(thread, "shmat in xtrace", -error);
    if (attach_theirs(segment, thread, id, flags))
        return true;
    segment_finish(segment);
    return false;
}

bool segment_attach(struct segment *segment, struct thread *thread, int flags)
{
    int home = procfs_visit_ipc_namespace(thread->tid);
    bool attached = attach_both(segment, thread, flags);

    procfs_return_to_ipc_namespace(home);
    return attached;
}

// A shared mapping that is moved from a size of 0 stays where it is too.
bool segment_repeat(const struct segment *segment, struct thread *thread, uint64_t address)
{
    const uint64_t arguments[6] = {segment->theirs, 0, segment->size, MREMAP_MAYMOVE | MREMAP_FIXED,
                                   address};

    return succeeds(thread, "mremap", SYS_mremap, arguments, address);
}

void segment_finish(struct segment *segment)
{
    shmdt(segment->ours);
}
