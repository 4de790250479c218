#include "engine/task/cpu_share.h"

enum { STEPS_BEFORE_SHARING = 16 };

static bool pin(struct cpu_share *share, pid_t tid)
{
    int cpu = sched_getcpu();

    if (cpu < 0 || sched_getaffinity(tid, sizeof share->threads, &share->threads) < 0 ||
        sched_getaffinity(0, sizeof share->ours, &share->ours) < 0)
        return false;
    for (int other = 0; other < CPU_SETSIZE && !CPU_ISSET(cpu, &share->threads); other++) {
        if (CPU_ISSET(other, &share->ours))
            cpu = other;
    }
    CPU_ZERO(&share->shared);
    CPU_SET(cpu, &share->shared);
    if (!CPU_ISSET(cpu, &share->threads) ||
        sched_setaffinity(tid, sizeof share->shared, &share->shared) < 0)
        return false;
    sched_setaffinity(0, sizeof share->shared, &share->shared);
    return true;
}

void cpu_share_step(struct cpu_share *share, pid_t tid, bool is_alone)
{
    if (++share->steps == STEPS_BEFORE_SHARING && is_alone && pin(share, tid))
        share->tid = tid;
}

void cpu_share_end(struct cpu_share *share)
{
    cpu_set_t current;

    share->steps = 0;
    if (!share->tid)
        return;
    // An affinity that someone else has set meanwhile stays.
    if (sched_getaffinity(share->tid, sizeof current, &current) == 0 &&
        CPU_EQUAL(&current, &share->shared))
        sched_setaffinity(share->tid, sizeof share->threads, &share->threads);
    sched_setaffinity(0, sizeof share->ours, &share->ours);
    share->tid = 0;
}
