#include "engine/driver/stop_log.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

static enum stop_cause cause_of_signal(int signal, const struct thread *thread)
{
    if (signal == SIGTRAP && thread && thread->activity == THREAD_STEPPING)
        return CAUSE_STEP;
    return signal == SIGTRAP && thread && thread->activity == THREAD_IN_CACHE ? CAUSE_CACHE_TRAP
                                                                              : CAUSE_SIGNAL;
}

static enum stop_cause cause_of(const struct stop *stop, const struct thread *thread)
{
    static const enum stop_cause causes[] = {
        [STOP_SYSCALL] = CAUSE_SYSTEM_CALL, [STOP_CLONE] = CAUSE_CLONE,
        [STOP_EXEC] = CAUSE_EXEC,           [STOP_PAUSE] = CAUSE_PAUSE,
        [STOP_JOB_CONTROL] = CAUSE_PAUSE,   [STOP_EXITING] = CAUSE_EXIT,
        [STOP_ENDED] = CAUSE_EXIT,
    };

    return stop->kind == STOP_SIGNAL ? cause_of_signal(stop->signal, thread) : causes[stop->kind];
}

static void print(const struct stop *stop, enum stop_cause cause, const struct thread *thread)
{
    struct user_regs_struct regs;
    char place[32] = "", detail[64] = "";

    if (stop->kind != STOP_ENDED && tracee_get_registers(stop->tid, &regs)) {
        snprintf(place, sizeof place, " at %#llx", regs.rip);
        if (cause == CAUSE_SYSTEM_CALL && thread && thread->activity == THREAD_ENTERING_SYSCALL)
            snprintf(detail, sizeof detail, ", enters %lld", (long long)regs.orig_rax);
        else if (cause == CAUSE_SYSTEM_CALL)
            snprintf(detail, sizeof detail, ", returns %lld", (long long)regs.rax);
        else if (cause == CAUSE_SIGNAL)
            snprintf(detail, sizeof detail, ", %s", strsignal(stop->signal));
    }
    fprintf(stderr, "xtrace: thread %d stops: %s%s%s\n", stop->tid, stop_cause_names[cause], place,
            detail);
}

void stop_log_add(struct run_stats *stats, const struct stop *stop, const struct thread *thread)
{
    enum stop_cause cause = cause_of(stop, thread);

    stats->stops[cause]++;
    if (stats->topics & DEBUG_STOPS)
        print(stop, cause, thread);
}
