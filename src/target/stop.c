#include "target/stop.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "target/procfs.h"
#include "util/clock.h"

static enum stop_kind kind_of(int wait_status)
{
    if (!WIFSTOPPED(wait_status))
        return STOP_ENDED;
    switch (wait_status >> 16) {
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
    case PTRACE_EVENT_CLONE:
        return STOP_CLONE;
    case PTRACE_EVENT_EXEC:
        return STOP_EXEC;
    case PTRACE_EVENT_EXIT:
        return STOP_EXITING;
    case PTRACE_EVENT_STOP:
        return WSTOPSIG(wait_status) == SIGTRAP ? STOP_PAUSE : STOP_JOB_CONTROL;
    default:
        return WSTOPSIG(wait_status) == (SIGTRAP | 0x80) ? STOP_SYSCALL : STOP_SIGNAL;
    }
}

struct stop stop_decode(pid_t tid, int wait_status)
{
    return (struct stop){tid, kind_of(wait_status), WSTOPSIG(wait_status), wait_status};
}

static bool take(pid_t which, struct stop *stop, int options)
{
    int status;
    pid_t tid = waitpid(which, &status, __WALL | options);

    if (tid > 0)
        *stop = stop_decode(tid, status);
    return tid > 0;
}

bool stop_next(struct stop *stop, bool block)
{
    return take(-1, stop, block ? 0 : WNOHANG);
}

bool stop_next_of(pid_t tid, struct stop *stop)
{
    return take(tid, stop, WNOHANG);
}

// This waits for SIGCHLD, because waitid would block on a main thread that has just been killed
// until its siblings are reaped, and they are waiting for us.
bool stop_peek(pid_t tid, struct stop *stop)
{
    sigset_t child;

    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    for (;;) {
        siginfo_t info = {0};
        struct thread_status status;

        if (waitid(P_PID, tid, &info, WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL) < 0)
            return false;
        if (info.si_pid) {
            *stop = stop_decode(tid, W_STOPCODE(info.si_status));
            return info.si_code == CLD_TRAPPED;
        }
        if (sigtimedwait(&child, NULL, &(struct timespec){.tv_nsec = MILLISECOND}) < 0 &&
            (!procfs_status(tid, &status) || status.dead))
            return false;
    }
}

bool stop_can_come(pid_t tid)
{
    siginfo_t info;

    return waitid(P_PID, tid, &info, WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL) == 0;
}

void stop_take(pid_t tid)
{
    siginfo_t info;

    waitid(P_PID, tid, &info, WSTOPPED | WNOHANG | __WALL);
}
