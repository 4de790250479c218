#include "engine/attach.h"

#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine/release.h"
#include "engine/restart.h"
#include "engine/rseq.h"
#include "engine/signals.h"
#include "target/procfs.h"
#include "util/message.h"

bool attach_check(pid_t pid)
{
    struct thread_status status;

    if (!procfs_status(pid, &status))
        message_error("cannot attach to %d: no such process", pid);
    else if (status.process != pid)
        message_error("cannot attach to %d: it is a thread of process %d", pid, status.process);
    else if (status.tracer)
        message_error("cannot attach to %d: process %d is already tracing it", pid, status.tracer);
    else
        return true;
    return false;
}

// Ids count up from the process's own, and wrap round.
static int oldest_first(const void *one, const void *other, void *pid)
{
    unsigned first = *(const pid_t *)one - *(pid_t *)pid;
    unsigned second = *(const pid_t *)other - *(pid_t *)pid;

    return (first > second) - (first < second);
}

// Threads that a seized one creates are ours already, and their parent's stop will tell of them.
// True if more were seized; `error` is why one was not.
static bool seize_threads(struct run *run, pid_t pid, struct process **process, int *error)
{
    tid_list tids = procfs_threads(pid), seized = {0};

    for (size_t left = tids.count; left--;) {
        pid_t tid = tids.items[left];

        if (map_get(&run->threads, tid))
            continue;
        if (!tracee_seize(tid, false)) {
            *error = errno;
            continue;
        }
        tracee_interrupt(tid);
        ARRAY_PUSH(seized, tid);
    }
    if (seized.count)
        qsort_r(seized.items, seized.count, sizeof(pid_t), oldest_first, &pid);
    ARRAY_FOR_EACH(tid, seized) {
        if (!*process)
            *process = process_create(run, pid, space_create(*tid));
        thread_create(*process, *tid)->was_running = true;
    }

    bool any = seized.count;
    ARRAY_FINISH(seized);
    ARRAY_FINISH(tids);
    return any;
}

// Containers filter every process, ours too, and allow what we need.
static bool has_own_filter(pid_t tid)
{
    struct thread_status its, ours;

    return procfs_status(tid, &its) && procfs_status(getpid(), &ours) &&
           (its.seccomp_mode != ours.seccomp_mode || its.seccomp_filters > ours.seccomp_filters) &&
           its.seccomp_mode;
}

bool attach_process(struct run *run, pid_t pid)
{
    struct process *process = NULL;
    int error = ESRCH;

    while (seize_threads(run, pid, &process, &error))
        continue;
    if (!process) {
        char name[32];

        snprintf(name, sizeof name, "process %d", pid);
        errno = error;
        tracee_explain_refusal(name, false);
        return false;
    }

    pid_t tid = process->threads.items[0]->tid;
    process_refresh(process, tid);
    process->had_rseq = true;
    process->own_seccomp = has_own_filter(tid);
    if (!process->space)
        release_for(process, RELEASE_UNREADABLE);
    return true;
}

// A call that was under way when we seized the thread may have made another that is not traced,
// or changed a handler, after we had looked.
static void look_again(struct thread *thread)
{
    struct process *process = thread->process;
    long call = (long)thread->regs.orig_rax;
    int error;

    if (call == SYS_clone || call == SYS_clone3)
        seize_threads(process->run, process->record->pid, &process, &error);
    else if (call == SYS_rt_sigaction)
        process_refresh(process, thread->tid);
}

void attach_greet(struct thread *thread)
{
    const struct process *process = thread->process;

    thread->greeted = true;
    if (thread->was_running)
        look_again(thread);
    signals_fetch_mask(thread);
    restart_unless_handled(thread);
    if (process->had_rseq && process->space && !process->own_seccomp &&
        thread->regs.cs == CODE_SEGMENT_64)
        rseq_suspend(thread);
}
