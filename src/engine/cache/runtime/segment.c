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

static bool attach_theirs(const struct segment *segment, struct thread *thread)
{
    const uint64_t arguments[6] = {segment->id, segment->theirs, segment->flags};
    long result = thread_inject(thread, SYS_shmat, arguments);

    if (result == -EACCES && hand_over(segment->id, thread->tid))
        result = thread_inject(thread, SYS_shmat, arguments);
    return (uint64_t)result == segment->theirs || segment_give_up(thread, "shmat", result);
}

// Keeps what has just been attached from being locked or inherited.
static bool seclude(struct thread *thread, uint64_t address, uint64_t size)
{
    if (thread->process->space->locks_new_memory)
        thread_inject(thread, SYS_munlock, (uint64_t[6]){address, size});
    return succeeds(thread, "madvise", SYS_madvise, (uint64_t[6]){address, size, MADV_DONTFORK}, 0);
}

static bool attach_new(const struct segment *segment, struct thread *thread)
{
    if (!attach_theirs(segment, thread))
        return false;
    if ((is_shared(segment, thread) ||
         segment_give_up(thread, "shmat in another IPC namespace", -EINVAL)) &&
        seclude(thread, segment->theirs, segment->size))
        return true;
    thread_inject(thread, SYS_munmap, (uint64_t[6]){segment->theirs, segment->size});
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
    segment->id = id;
    segment->flags = flags;
    if (attach_new(segment, thread))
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

bool segments_attach_again(const struct segment *segments, size_t count, struct thread *thread)
{
    uint64_t size = 0;
    size_t attached = 0;

    while (attached < count && attach_theirs(&segments[attached], thread))
        size += segments[attached++].size;
    if (attached == count && seclude(thread, segments->theirs, size))
        return true;
    if (size)
        thread_inject(thread, SYS_munmap, (uint64_t[6]){segments->theirs, size});
    return false;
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
