#include "engine/repeat/timers.h"

#include <unistd.h>

#include "engine/repeat/repeat_state.h"
#include "engine/repeat/timer_descriptor.h"

void timers_finish(struct timers *timers)
{
    ARRAY_FINISH(timers->all);
}

static bool advances(const struct virtual_clock *clock, const struct thread *running)
{
    if (clock->counts == COUNTS_ALL_TIME)
        return true;
    return running &&
           clock->real_id ==
               (clock->counts == COUNTS_THREAD ? running->tid : running->process->record->pid);
}

uint64_t timers_next_due(const struct repeat *repeat, const struct thread *running)
{
    uint64_t first = NEVER;

    ARRAY_FOR_EACH(timer, repeat->timers.all) {
        if (timer->due == NEVER || !advances(&timer->clock, running))
            continue;

        uint64_t due = repeat->schedule.now + (timer->due - clocks_reading(repeat, &timer->clock));
        first = due < first ? due : first;
    }
    return first;
}

static void send_signal(struct timer *timer, uint64_t expirations)
{
    if (timer->is_pending && timer->kind == TIMER_POSIX) {
        timer->overruns += (int)expirations;
        return;
    }
    timer->overruns = (int)expirations - 1;
    timer->is_pending = true;
    if (timer->tid)
        tgkill(timer->pid, timer->tid, timer->signal);
    else
        kill(timer->pid, timer->signal);
}

bool timers_fire_if_due(struct repeat *repeat)
{
    ARRAY_FOR_EACH(timer, repeat->timers.all) {
        uint64_t now = clocks_reading(repeat, &timer->clock);

        if (timer->due > now)
            continue;

        uint64_t expirations = timer->interval ? 1 + (now - timer->due) / timer->interval : 1;

        timer->due = timer->interval ? timer->due + expirations * timer->interval : NEVER;
        if (timer->kind == TIMER_DESCRIPTOR && !timer_descriptor_add(timer, expirations))
            timer->due = NEVER;
        else if (timer->signal)
            send_signal(timer, expirations);
        schedule_note_signal(&repeat->schedule, timer->signal);
        return true;
    }
    return false;
}

bool timers_explain_signal(struct thread *thread, siginfo_t *info)
{
    if (info->si_code > 0 || info->si_pid != getpid())
        return false;

    ARRAY_FOR_EACH(timer, repeat_of(thread)->timers.all) {
        if (timer->pid != thread->process->record->pid || timer->signal != info->si_signo ||
            !timer->is_pending || (timer->tid && timer->tid != thread->tid))
            continue;

        timer->is_pending = false;
        *info = (siginfo_t){.si_signo = timer->signal, .si_code = SI_KERNEL};
        if (timer->kind == TIMER_POSIX) {
            info->si_code = SI_TIMER;
            info->si_timerid = timer->number;
            info->si_overrun = timer->overruns;
            info->si_value = timer->value;
        }
        return true;
    }
    return false;
}

static void remove_timers(const struct thread *thread, bool only_posix)
{
    struct timers *timers = &repeat_of(thread)->timers;
    size_t kept = 0;

    ARRAY_FOR_EACH(timer, timers->all) {
        if (timer->pid != thread->process->record->pid ||
            (only_posix && timer->kind != TIMER_POSIX))
            timers->all.items[kept++] = *timer;
    }
    timers->all.count = kept;
}

void timers_follow_exec(const struct thread *thread)
{
    remove_timers(thread, true);
}

void timers_forget(const struct thread *thread)
{
    if (thread->process->threads.count == 1)
        remove_timers(thread, false);
}
