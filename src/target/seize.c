#include "target/seize.h"

#include <errno.h>
#include <sys/wait.h>

#include "target/stop.h"
#include "target/tracee.h"
#include "util/clock.h"
#include "util/failure.h"
#include "util/map.h"

// PTRACE_SEIZE waits for an exec to finish, and an exec waits for the other threads to end, which
// those that we have seized cannot do without us. So a timer's handler sees them off meanwhile.
enum { WATCHDOG_SIGNAL = SIGURG, MOST_MISSES = 8 };
#define WATCHDOG_PERIOD (20 * MILLISECOND)

static void dismiss_if_dying(pid_t tid)
{
    siginfo_t info = {0};

    waitid(P_PID, tid, &info, WSTOPPED | WEXITED | WNOWAIT | WNOHANG | __WALL);
    if (info.si_pid && info.si_code != CLD_TRAPPED)
        waitid(P_PID, tid, &info, WEXITED | WNOHANG | __WALL);
    else if (info.si_pid && stop_decode(tid, W_STOPCODE(info.si_status)).kind == STOP_EXITING)
        tracee_resume(tid, PTRACE_DETACH, 0);
}

// It runs only within seize_watched, where it interrupts nothing that it calls.
static void on_watchdog(int number, siginfo_t *info, void *context)
{
    int caller_errno = errno;
    tid_list threads = procfs_threads(info->si_code == SI_TIMER ? info->si_value.sival_int : 0);

    (void)number, (void)context;
    ARRAY_FOR_EACH(tid, threads)
        dismiss_if_dying(*tid);
    ARRAY_FINISH(threads);
    errno = caller_errno;
}

static void hold_watchdog(int how)
{
    sigset_t watchdog;

    sigemptyset(&watchdog);
    sigaddset(&watchdog, WATCHDOG_SIGNAL);
    sigprocmask(how, &watchdog, NULL);
}

static timer_t start_watchdog(pid_t pid)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = WATCHDOG_SIGNAL, .sigev_value.sival_int = pid};
    struct timespec period = {.tv_nsec = WATCHDOG_PERIOD};
    timer_t timer;

    hold_watchdog(SIG_BLOCK);
    sigaction(WATCHDOG_SIGNAL,
              &(struct sigaction){.sa_sigaction = on_watchdog, .sa_flags = SA_SIGINFO}, NULL);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) < 0)
        failure_raise("cannot make a timer: %m");
    timer_settime(timer, 0, &(struct itimerspec){period, period}, NULL);
    return timer;
}

static bool seize_watched(pid_t tid, int *error)
{
    hold_watchdog(SIG_UNBLOCK);

    bool is_seized = tracee_seize(tid, false);
    *error = is_seized ? *error : errno;
    hold_watchdog(SIG_BLOCK);
    return is_seized;
}

// Adds to the set of those seized. Returns whether it did.
static bool seize_listed(pid_t pid, struct map *seized, int *error)
{
    tid_list tids = procfs_threads(pid);
    bool any = false;

    for (size_t left = tids.count; left--;) {
        pid_t tid = tids.items[left];

        if (stop_can_come(tid) || !seize_watched(tid, error))
            continue;
        // A thread that has exec'd while we waited for it has taken the process's id.
        tid = stop_can_come(tid) ? tid : pid;
        map_add_key(seized, tid);
        any = true;
    }
    ARRAY_FINISH(tids);
    return any;
}

// Ids count up from the process's own, and wrap round.
static int oldest_first(const void *one, const void *other, void *pid)
{
    unsigned first = *(const pid_t *)one - *(pid_t *)pid;
    unsigned second = *(const pid_t *)other - *(pid_t *)pid;

    return (first > second) - (first < second);
}

tid_list seize_threads(pid_t pid, int *error)
{
    timer_t watchdog = start_watchdog(pid);
    struct map seized = {0};
    tid_list tids = {0};

    *error = ESRCH;
    // In the middle of an exec, each thread may be gone or renamed by the time that it is tried.
    for (int misses = 0; misses < MOST_MISSES;) {
        if (!seize_listed(pid, &seized, error))
            misses += stop_can_come(pid) ? MOST_MISSES : 1;
    }
    timer_delete(watchdog);
    signal(WATCHDOG_SIGNAL, SIG_DFL);
    hold_watchdog(SIG_UNBLOCK);

    MAP_FOR_EACH(entry, &seized) {
        if ((pid_t)entry->key != pid && stop_can_come((pid_t)entry->key))
            ARRAY_PUSH(tids, (pid_t)entry->key);
    }
    // Any of them may have exec'd since, and taken the process's id.
    if (stop_can_come(pid))
        ARRAY_PUSH(tids, pid);
    map_finish(&seized);
    if (tids.count)
        qsort_r(tids.items, tids.count, sizeof(pid_t), oldest_first, &pid);
    return tids;
}
