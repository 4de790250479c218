#include "engine/restart.h"

#include <errno.h>
#include <sys/syscall.h>

#include "util/clock.h"

// The kernel's own error numbers, which only a tracer sees.
enum { ERESTARTSYS = 512, ERESTARTNOINTR, ERESTARTNOHAND, ERESTART_RESTARTBLOCK = 516 };

bool restart_is_pending(const struct thread *thread)
{
    unsigned long error = -thread->regs.rax;

    return (int)thread->regs.orig_rax >= 0 &&
           (error == ERESTARTSYS || error == ERESTARTNOINTR || error == ERESTARTNOHAND ||
            error == ERESTART_RESTARTBLOCK);
}

// The calls that signal(7) lists as failing with EINTR after a mere stop, and io_uring's.
static bool fails_when_woken(long number)
{
    switch (number) {
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_rt_sigtimedwait:
    case SYS_io_getevents:
    case SYS_io_uring_enter:
    case SYS_accept:
    case SYS_accept4:
    case SYS_read:
    case SYS_readv:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_write:
    case SYS_writev:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
        return true;
    default:
        return false;
    }
}

void restart_unless_handled(struct thread *thread)
{
    if ((long)thread->regs.rax == -EINTR && fails_when_woken((long)thread->regs.orig_rax)) {
        thread->regs.rax = -ERESTARTNOHAND;
        thread->regs_changed = true;
    }
}

void restart_anyway(struct thread *thread)
{
    thread->regs.rax = -ERESTARTNOINTR;
    thread->regs_changed = thread->must_pause = true;
}

void restart_shorten_timeout(struct thread *thread)
{
    struct call *call = &thread->call;
    int timeout = (int)call->arguments[3];
    uint64_t passed = (clock_now() - call->began) / MILLISECOND;

    if ((call->number != SYS_epoll_wait && call->number != SYS_epoll_pwait) || call->legacy ||
        timeout <= 0)
        return;
    call->own_timeout = true;
    thread->regs.r10 = passed < (uint64_t)timeout ? timeout - passed : 0;
    thread->regs_changed = true;
}

void restart_restore_timeout(struct thread *thread)
{
    if (thread->call.own_timeout) {
        thread->regs.r10 = thread->call.arguments[3];
        thread->regs_changed = true;
    }
    thread->call.own_timeout = false;
}
