// The system calls that make, set and read the timers of timers.h.
#include <errno.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/timerfd.h>

#include "engine/repeat/call_access.h"
#include "engine/repeat/repeat_state.h"
#include "engine/repeat/timer_descriptor.h"
#include "engine/task/own_calls.h"

// Lengths of time. A timer that is off has a `rest` of 0.
struct timer_setting {
    uint64_t rest, interval;
};

// An eventfd may have been passed on to another process.
static struct timer *find_timer(const struct thread *thread, enum timer_kind kind, int number)
{
    ARRAY_FOR_EACH(timer, repeat_of(thread)->timers.all) {
        if (timer->kind == kind && timer->number == number &&
            (kind == TIMER_DESCRIPTOR || timer->pid == thread->process->record->pid))
            return timer;
    }
    return NULL;
}

static struct timer *add_timer(const struct thread *thread, struct timer timer)
{
    struct timers *timers = &repeat_of(thread)->timers;

    timer.pid = thread->process->record->pid;
    timer.due = NEVER;
    ARRAY_PUSH(timers->all, timer);
    return &timers->all.items[timers->all.count - 1];
}

static void remove_timer(const struct thread *thread, const struct timer *timer)
{
    struct timers *timers = &repeat_of(thread)->timers;

    ARRAY_SPLICE(timers->all, timer - timers->all.items, 1, NULL, 0);
}

static struct timer_setting setting_of(const struct thread *thread, const struct timer *timer)
{
    uint64_t now = clocks_reading(repeat_of(thread), &timer->clock);

    return (struct timer_setting){timer->due == NEVER ? 0
                                  : timer->due > now  ? timer->due - now
                                                      : 1,
                                  timer->interval};
}

static long set_timer(struct thread *thread, struct timer *timer, struct timer_setting setting,
                      bool is_absolute)
{
    if (setting.rest == NEVER || setting.interval == NEVER)
        return -EINVAL;
    timer->interval = setting.interval;
    timer->due = !setting.rest ? NEVER
                 : is_absolute ? setting.rest
                               : clocks_reading(repeat_of(thread), &timer->clock) + setting.rest;
    repeat_of(thread)->schedule.must_decide = true;
    return 0;
}

// NULL if there is no such kind.
static struct timer *interval_timer(const struct thread *thread, int which)
{
    static const int signals[] = {
        [ITIMER_REAL] = SIGALRM, [ITIMER_VIRTUAL] = SIGVTALRM, [ITIMER_PROF] = SIGPROF};
    struct timer *known = find_timer(thread, TIMER_INTERVAL, which);

    if (known || (unsigned)which >= COUNT_OF(signals))
        return known;

    struct timer timer = {.kind = TIMER_INTERVAL, .number = which, .signal = signals[which]};

    clocks_find(thread, which == ITIMER_REAL ? CLOCK_MONOTONIC : CLOCK_PROCESS_CPUTIME_ID,
                &timer.clock);
    return add_timer(thread, timer);
}

static long answer_alarm(struct thread *thread)
{
    struct timer *timer = interval_timer(thread, ITIMER_REAL);
    uint64_t rest = setting_of(thread, timer).rest;

    set_timer(thread, timer,
              (struct timer_setting){(uint32_t)thread->call.arguments[0] * SECOND, 0}, false);
    return rest && rest < SECOND ? 1 : (long)((rest + SECOND / 2) / SECOND);
}

// Either address may be 0.
static long exchange_interval(struct thread *thread, uint64_t new_address, uint64_t old_address)
{
    struct timer *timer = interval_timer(thread, (int)thread->call.arguments[0]);
    struct itimerval new = {0};

    if (!timer)
        return -EINVAL;
    if (new_address && !call_read(thread, new_address, &new, sizeof new))
        return -EFAULT;

    struct timer_setting was = setting_of(thread, timer);
    struct itimerval old = {time_to_timeval(was.interval),
                            time_to_timeval(was.rest + MICROSECOND - 1)};
    struct timer_setting setting = {time_from_timeval(new.it_value),
                                    time_from_timeval(new.it_interval)};

    if (thread->call.number == SYS_setitimer && set_timer(thread, timer, setting, false))
        return -EINVAL;
    return call_give_if_asked(thread, old_address, &old, sizeof old);
}

static long give_setting(struct thread *thread, const struct timer *timer, uint64_t address)
{
    struct timer_setting setting = setting_of(thread, timer);
    struct itimerspec given = {time_to_timespec(setting.interval), time_to_timespec(setting.rest)};

    return call_give_if_asked(thread, address, &given, sizeof given);
}

// timer_settime and timerfd_settime have the same arguments.
static long answer_set(struct thread *thread, struct timer *timer)
{
    const uint64_t *arguments = thread->call.arguments;
    struct itimerspec new;

    if (!call_read(thread, arguments[2], &new, sizeof new) ||
        give_setting(thread, timer, arguments[3]))
        return -EFAULT;
    return set_timer(thread, timer,
                     (struct timer_setting){time_from_timespec(new.it_value),
                                            time_from_timespec(new.it_interval)},
                     arguments[1] & TIMER_ABSTIME);
}

static long create_posix_timer(struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    struct timer timer = {.kind = TIMER_POSIX};

    while (find_timer(thread, TIMER_POSIX, timer.number))
        timer.number++;

    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL,
                             .sigev_signo = SIGALRM,
                             .sigev_value.sival_int = timer.number};

    if (arguments[1] && !call_read(thread, arguments[1], &event, sizeof event))
        return -EFAULT;
    timer.signal = event.sigev_notify == SIGEV_NONE ? 0 : event.sigev_signo;
    timer.value = event.sigev_value;
    if (event.sigev_notify == SIGEV_THREAD_ID)
        timer.tid = ids_to_real(&repeat_of(thread)->ids, event._sigev_un._tid);
    if (!clocks_find(thread, (clockid_t)arguments[0], &timer.clock) ||
        (unsigned)timer.signal >= NSIG)
        return -EINVAL;
    return call_give(thread, arguments[2], &add_timer(thread, timer)->number, sizeof timer.number);
}

static long answer_for_posix_timer(struct thread *thread)
{
    struct timer *timer = find_timer(thread, TIMER_POSIX, (int)thread->call.arguments[0]);

    if (!timer)
        return -EINVAL;
    switch (thread->call.number) {
    case SYS_timer_settime:
        return answer_set(thread, timer);
    case SYS_timer_gettime:
        return give_setting(thread, timer, thread->call.arguments[1]);
    case SYS_timer_getoverrun:
        return timer->overruns;
    default:
        remove_timer(thread, timer);
        return 0;
    }
}

// The flags of a timerfd are those of an eventfd.
static bool create_descriptor(struct thread *thread, long *result)
{
    const uint64_t *arguments = thread->call.arguments;
    struct timer timer = {.kind = TIMER_DESCRIPTOR};

    if (!clocks_find(thread, (clockid_t)arguments[0], &timer.clock) ||
        arguments[1] & ~(uint64_t)(TFD_CLOEXEC | TFD_NONBLOCK))
        return false;
    if (!timer_descriptor_is_possible(thread) ||
        (*result = thread_inject(thread, SYS_eventfd2, (uint64_t[6]){0, arguments[1]})) ==
            INJECT_FORBIDDEN) {
        repeat_note_unfixed(repeat_of(thread), "a timerfd");
        return false;
    }

    timer.number = timer_descriptor_identify(thread->tid, (int)*result);

    const struct timer *closed = find_timer(thread, TIMER_DESCRIPTOR, timer.number);
    if (closed)
        remove_timer(thread, closed);
    if (*result >= 0)
        add_timer(thread, timer);
    return true;
}

static bool answer_for_descriptor(struct thread *thread, long *result)
{
    int descriptor = (int)thread->call.arguments[0];
    struct timer *timer =
        find_timer(thread, TIMER_DESCRIPTOR, timer_descriptor_identify(thread->tid, descriptor));

    if (!timer)
        return false;
    if (thread->call.number == SYS_timerfd_gettime) {
        *result = give_setting(thread, timer, thread->call.arguments[1]);
        return true;
    }
    timer->pid = thread->process->record->pid;
    timer->descriptor = descriptor;
    timer_descriptor_add(timer, 0);
    *result = answer_set(thread, timer);
    return true;
}

bool timers_answer(struct thread *thread, long *result)
{
    const uint64_t *arguments = thread->call.arguments;

    switch (thread->call.number) {
    case SYS_alarm:
        *result = answer_alarm(thread);
        return true;
    case SYS_setitimer:
        *result = exchange_interval(thread, arguments[1], arguments[2]);
        return true;
    case SYS_getitimer:
        *result = exchange_interval(thread, 0, arguments[1]);
        return true;
    case SYS_timer_create:
        *result = create_posix_timer(thread);
        return true;
    case SYS_timer_settime:
    case SYS_timer_gettime:
    case SYS_timer_getoverrun:
    case SYS_timer_delete:
        *result = answer_for_posix_timer(thread);
        return true;
    case SYS_timerfd_create:
        return create_descriptor(thread, result);
    case SYS_timerfd_settime:
    case SYS_timerfd_gettime:
        return answer_for_descriptor(thread, result);
    default:
        return false;
    }
}
