#include "engine/driver/attach.h"

#include <errno.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine/cache/runtime/cache.h"
#include "engine/driver/areas.h"
#include "engine/driver/release.h"
#include "engine/driver/restart.h"
#include "engine/driver/rseq.h"
#include "engine/task/signals.h"
#include "target/seize.h"
#include "target/stop.h"
#include "util/message.h"

// The process that a user would know a tracer by.
static pid_t public_id(pid_t tracer)
{
    struct thread_status status;

    return procfs_is_named(tracer, ATTACHED_TRACER_NAME) && procfs_status(tracer, &status)
               ? status.parent
               : tracer;
}

bool attach_check(pid_t pid)
{
    struct thread_status status;

    if (!procfs_status(pid, &status))
        message_error("cannot attach to %d: no such process", pid);
    else if (status.process != pid)
        message_error("cannot attach to %d: it is a thread of process %d", pid, status.process);
    else if (status.tracer)
        message_error("cannot attach to %d: process %d is already tracing it", pid,
                      public_id(status.tracer));
    else
        return true;
    return false;
}

// An interrupt can make a call fail, which only a thread that we know of is kept from seeing.
static void adopt_threads(struct process *process, const tid_list *tids)
{
    ARRAY_FOR_EACH(tid, *tids) {
        if (map_get(&process->run->threads, *tid))
            continue;

        struct thread *thread = thread_create(process, *tid);
        thread->was_running = thread->is_unexamined = true;
        tracee_interrupt(*tid);
    }
}

static void warn_of_other_tracers(const struct process *process)
{
    tid_list tids = procfs_threads(process->record->pid);

    ARRAY_FOR_EACH(tid, tids) {
        struct thread_status status;

        if (!stop_can_come(*tid) && procfs_status(*tid, &status) && status.tracer &&
            status.tracer != getpid()) {
            message_warning("thread %d is not counted: process %d is tracing it", *tid,
                            status.tracer);
            process->run->complete = false;
        }
    }
    ARRAY_FINISH(tids);
}

// Some of the threads are known already if a failure has cut an earlier attempt short.
static struct process *find_or_create_process(struct run *run, pid_t pid, const tid_list *tids)
{
    ARRAY_FOR_EACH(tid, *tids) {
        const struct thread *known = map_get(&run->threads, *tid);

        if (known)
            return known->process;
    }
    return process_create(run, pid, NULL);
}

static void adopt_process(struct run *run, pid_t pid, const tid_list *tids)
{
    struct process *process = find_or_create_process(run, pid, tids);

    process->rseq_mode = RSEQ_SUSPENDED;
    adopt_threads(process, tids);
    // Any one of them may be ending.
    for (size_t i = 0; i < tids->count && !process->space; i++) {
        process_refresh(process, tids->items[i]);
        process_set_space(process, space_create(run, tids->items[i]));
    }
    areas_find_jitdump(process->space);
    release_if_unreadable(process);
    warn_of_other_tracers(process);
}

bool attach_process(struct run *run, pid_t pid)
{
    int error;
    tid_list tids = seize_threads(pid, &error);

    if (!tids.count) {
        char name[32];

        snprintf(name, sizeof name, "process %d", pid);
        errno = error;
        tracee_explain_refusal(name, pid, false);
        return false;
    }
    adopt_process(run, pid, &tids);
    ARRAY_FINISH(tids);
    return true;
}

void attach_recover(struct run *run, pid_t pid)
{
    tid_list listed = procfs_threads(pid), seized = {0};

    ARRAY_FOR_EACH(tid, listed) {
        if (stop_can_come(*tid))
            ARRAY_PUSH(seized, *tid);
    }
    if (seized.count)
        adopt_process(run, pid, &seized);
    ARRAY_FINISH(listed);
    ARRAY_FINISH(seized);
}

// A call that was under way when we seized the thread may have made another that is not traced,
// or changed a handler, after we had looked.
static void look_again(struct thread *thread)
{
    struct process *process = thread->process;
    long call = (long)thread->regs.orig_rax;
    int error;

    if (call == SYS_clone || call == SYS_clone3) {
        tid_list tids = seize_threads(process->record->pid, &error);

        ARRAY_REMOVE(tids, process->record->pid);
        adopt_threads(process, &tids);
        ARRAY_FINISH(tids);
    } else if (call == SYS_rt_sigaction) {
        process_refresh(process, thread->tid);
    }
}

// A container filters all its processes alike, and ours shows that it allows what we need.
static bool is_filtered_like_us(pid_t tid, const struct thread_status *its)
{
    struct thread_status ours;

    return procfs_status(getpid(), &ours) && its->seccomp_mode == ours.seccomp_mode &&
           its->seccomp_filters == ours.seccomp_filters && procfs_shares_namespace(tid, "mnt");
}

static void examine(struct thread *thread)
{
    struct process *process = thread->process;
    struct thread_status status;

    thread->is_unexamined = false;
    if (!procfs_status(thread->tid, &status) || !process->space)
        return;
    if (status.seccomp_mode && !filters_fetch(&process->filters, thread->tid) &&
        !is_filtered_like_us(thread->tid, &status))
        process->filters.is_unknown = true;
    cache_follow_filters(process);
    thread->has_shadow_stack = status.has_shadow_stack;
    process->space->locks_new_memory |= status.has_locked_memory;
}

void attach_greet(struct thread *thread)
{
    const struct process *process = thread->process;

    thread->greeted = true;
    signals_fetch_mask(thread);
    restart_unless_handled(thread);
    if (thread->was_running)
        look_again(thread);
    if (thread->is_unexamined)
        examine(thread);
    if (process->rseq_mode != RSEQ_REFUSED && process->space && thread->regs.cs == CODE_SEGMENT_64)
        rseq_take_over(thread);
}
