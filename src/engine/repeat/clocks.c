#include "engine/repeat/clocks.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>

#include "engine/repeat/call_access.h"
#include "engine/repeat/repeat_state.h"

#define CLOCK_TICK (10 * MILLISECOND)
#define READING_COST (2 * MICROSECOND)

bool clocks_find(const struct thread *thread, clockid_t number, struct virtual_clock *clock)
{
    // A negative number holds an id, inverted, above three bits that say what is counted.
    enum { ID_SHIFT = 3, OF_THREAD = 4 };
    const struct id_table *ids = &repeat_of(thread)->ids;
    bool of_thread = number < 0 ? number & OF_THREAD : number == CLOCK_THREAD_CPUTIME_ID;
    pid_t id = number < 0 ? ids_to_real(ids, ~number >> ID_SHIFT) : 0;

    if (number < 0 || of_thread || number == CLOCK_PROCESS_CPUTIME_ID) {
        *clock = (struct virtual_clock){of_thread ? COUNTS_THREAD : COUNTS_PROCESS, id, 0};
        if (!id)
            clock->real_id = of_thread ? thread->tid : thread->process->record->pid;
        return ids_record(ids, clock->real_id);
    }

    bool is_date = number == CLOCK_REALTIME || number == CLOCK_REALTIME_COARSE ||
                   number == CLOCK_REALTIME_ALARM || number == CLOCK_TAI;

    *clock = (struct virtual_clock){.offset = is_date ? VIRTUAL_EPOCH : 0};
    return is_date || number <= CLOCK_BOOTTIME_ALARM;
}

uint64_t clocks_reading(const struct repeat *repeat, const struct virtual_clock *clock)
{
    if (clock->counts == COUNTS_ALL_TIME)
        return repeat->schedule.now + clock->offset;

    const struct id_record *record = ids_record(&repeat->ids, clock->real_id);
    return clock->counts == COUNTS_THREAD ? record->thread_time : record->process_time;
}

uint64_t clocks_read(const struct thread *thread, clockid_t number)
{
    struct virtual_clock clock;

    return clocks_find(thread, number, &clock) ? clocks_reading(repeat_of(thread), &clock) : 0;
}

static long answer_clock(struct thread *thread, bool wants_resolution)
{
    const uint64_t *arguments = thread->call.arguments;
    struct virtual_clock clock;

    if (!clocks_find(thread, (clockid_t)arguments[0], &clock))
        return -EINVAL;

    struct timespec time =
        time_to_timespec(wants_resolution ? 1 : clocks_reading(repeat_of(thread), &clock));
    return (wants_resolution ? call_give_if_asked : call_give)(thread, arguments[1], &time,
                                                               sizeof time);
}

static long answer_time_of_day(struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    struct timeval time = time_to_timeval(clocks_read(thread, CLOCK_REALTIME));

    call_give_if_asked(thread, arguments[1], &(struct timezone){0}, sizeof(struct timezone));
    return call_give_if_asked(thread, arguments[0], &time, sizeof time);
}

static long answer_time(struct thread *thread)
{
    time_t seconds = (time_t)(clocks_read(thread, CLOCK_REALTIME) / SECOND);

    return call_give_if_asked(thread, thread->call.arguments[0], &seconds, sizeof seconds)
               ? -EFAULT
               : seconds;
}

static const struct id_record *process_record(const struct thread *thread)
{
    return ids_record(&repeat_of(thread)->ids, thread->process->record->pid);
}

static long answer_times(struct thread *thread)
{
    struct tms times = {.tms_utime = (clock_t)(process_record(thread)->process_time / CLOCK_TICK),
                        .tms_cutime =
                            (clock_t)(process_record(thread)->children_time / CLOCK_TICK)};

    if (call_give_if_asked(thread, thread->call.arguments[0], &times, sizeof times))
        return -EFAULT;
    return (long)(thread_virtual_time(thread) / CLOCK_TICK);
}

static long answer_usage(struct thread *thread)
{
    int who = (int)thread->call.arguments[0];
    struct rusage usage = {0};

    if (who == RUSAGE_CHILDREN)
        usage.ru_utime = time_to_timeval(process_record(thread)->children_time);
    else if (who == RUSAGE_SELF)
        usage.ru_utime = time_to_timeval(process_record(thread)->process_time);
    else if (who == RUSAGE_THREAD)
        usage.ru_utime = time_to_timeval(clocks_read(thread, CLOCK_THREAD_CPUTIME_ID));
    else
        return -EINVAL;
    return call_give(thread, thread->call.arguments[1], &usage, sizeof usage);
}

bool clocks_answer(struct thread *thread, long *result)
{
    switch (thread->call.number) {
    case SYS_clock_gettime:
    case SYS_clock_getres:
        *result = answer_clock(thread, thread->call.number == SYS_clock_getres);
        break;
    case SYS_gettimeofday:
        *result = answer_time_of_day(thread);
        break;
    case SYS_time:
        *result = answer_time(thread);
        break;
    case SYS_times:
        *result = answer_times(thread);
        break;
    case SYS_getrusage:
        *result = answer_usage(thread);
        break;
    default:
        return false;
    }
    schedule_charge(thread, READING_COST);
    return true;
}
