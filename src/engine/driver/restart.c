#include "engine/driver/restart.h"

#include <errno.h>
#include <sys/syscall.h>

#include "target/procfs.h"
#include "util/clock.h"

// A call that fails with EINTR has done nothing, and so can be made again. `close` has.
static bool failed_for_a_signal(const struct thread *thread)
{
    return (long)thread->regs.rax == -EINTR && (int)thread->regs.orig_rax >= 0 &&
           thread->regs.orig_rax != SYS_close;
}

void restart_unless_handled(struct thread *thread)
{
    if (failed_for_a_signal(thread)) {
        thread->regs.rax = -ERESTARTNOHAND;
        thread->regs_changed = thread->hides_eintr = true;
    }
}

// The kernel restarts no call whose number is gone.
static void keep_result(struct thread *thread)
{
    thread->regs.orig_rax = -1;
    thread->regs_changed = true;
}

static bool filter_has_answered(const struct thread *thread)
{
    const struct system_call *call = &thread->call;

    return filters_judge(&thread->process->filters, call->number, call->arguments,
                         thread->regs.rip) == (SECCOMP_RET_ERRNO | -thread->regs.rax);
}

// A seccomp filter that we cannot read, or a FUSE server, can give EINTR too.
static bool was_woken(const struct thread *thread)
{
    struct thread_status status;
    long number = thread->call.number;

    if (thread->was_interrupted || !procfs_status(thread->tid, &status) ||
        (status.pending | status.own_pending) & ~status.blocked)
        return true;
    // These wait under a mask of the program's, and another thread may have taken the signal.
    return !status.seccomp_mode && (number == SYS_epoll_pwait || number == SYS_epoll_pwait2);
}

void restart_at_exit(struct thread *thread)
{
    struct system_call *call = &thread->call;

    if (call->own_timeout) {
        thread->regs.r10 = call->arguments[3];
        thread->regs_changed = true;
    }
    call->own_timeout = false;
    if (call->legacy)
        return;
    // The first attempt would have timed out with this error.
    if (call->is_restarted && call->number == SYS_connect && (long)thread->regs.rax == -EALREADY) {
        thread->regs.rax = -EINPROGRESS;
        thread->regs_changed = true;
    }
    if (!failed_for_a_signal(thread) && !thread_restart_is_pending(thread))
        return;
    if (filter_has_answered(thread) || (failed_for_a_signal(thread) && !was_woken(thread))) {
        keep_result(thread);
        return;
    }
    restart_unless_handled(thread);
    // The kernel looks at the error only on its way to deliver a signal, which a pause is too.
    thread->must_pause |= thread->hides_eintr;
}

void restart_not_after_stop(struct thread *thread)
{
    if (thread->hides_eintr && (long)thread->regs.rax == -ERESTARTNOHAND) {
        thread->regs.rax = -EINTR;
        keep_result(thread);
        thread->call = (struct system_call){0};
    }
}

void restart_anyway(struct thread *thread)
{
    thread->regs.rax = -ERESTARTNOINTR;
    thread->regs_changed = thread->must_pause = true;
}

void restart_shorten_timeout(struct thread *thread)
{
    struct system_call *call = &thread->call;
    int timeout = (int)call->arguments[3];
    uint64_t passed = (clock_now() - call->began) / MILLISECOND;

    if ((call->number != SYS_epoll_wait && call->number != SYS_epoll_pwait) || call->legacy ||
        timeout <= 0)
        return;
    call->own_timeout = true;
    thread->regs.r10 = passed < (uint64_t)timeout ? timeout - passed : 0;
    thread->regs_changed = true;
}
