#include "engine/repeat/waits.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>

#include "engine/repeat/call_access.h"
#include "engine/repeat/clocks.h"
#include "engine/repeat/repeat_state.h"
#include "engine/repeat/vdso.h"

enum timeout_form { IN_MILLISECONDS, AS_TIMESPEC, AS_TIMEVAL };

struct timeout_rule {
    long number;
    uint8_t argument;
    uint8_t form;   // enum timeout_form
    int8_t rest_at; // the argument that points to where the time left goes, or -1
    long result;    // when the time is up
};

static const struct timeout_rule timeout_rules[] = {
    {SYS_futex, 3, AS_TIMESPEC, -1, -ETIMEDOUT},
    {SYS_futex_waitv, 3, AS_TIMESPEC, -1, -ETIMEDOUT},
    {SYS_nanosleep, 0, AS_TIMESPEC, 1, 0},
    {SYS_clock_nanosleep, 2, AS_TIMESPEC, 3, 0},
    {SYS_poll, 2, IN_MILLISECONDS, -1, 0},
    {SYS_ppoll, 2, AS_TIMESPEC, 2, 0},
    {SYS_select, 4, AS_TIMEVAL, 4, 0},
    {SYS_pselect6, 4, AS_TIMESPEC, 4, 0},
    {SYS_epoll_wait, 3, IN_MILLISECONDS, -1, 0},
    {SYS_epoll_pwait, 3, IN_MILLISECONDS, -1, 0},
    {SYS_epoll_pwait2, 3, AS_TIMESPEC, -1, 0},
    {SYS_rt_sigtimedwait, 2, AS_TIMESPEC, -1, -EAGAIN},
    {SYS_semtimedop, 3, AS_TIMESPEC, -1, -EAGAIN},
    {SYS_mq_timedsend, 4, AS_TIMESPEC, -1, -ETIMEDOUT},
    {SYS_mq_timedreceive, 4, AS_TIMESPEC, -1, -ETIMEDOUT},
};

static const struct timeout_rule *timeout_rule_of(long number)
{
    for (size_t i = 0; i < COUNT_OF(timeout_rules); i++) {
        if (timeout_rules[i].number == number)
            return &timeout_rules[i];
    }
    return NULL;
}

static bool is_sleep(long number)
{
    return number == SYS_nanosleep || number == SYS_clock_nanosleep;
}

static void wait_for(struct wait *wait, enum waker waker, const char *what)
{
    wait->waker = waker;
    wait->what = what;
}

static void classify(struct wait *wait, const struct system_call *call)
{
    switch (call->number) {
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
        wait_for(wait, WAKER_TIME, "a time");
        wait->is_quiet = true;
        break;
    case SYS_wait4:
    case SYS_waitid:
        wait_for(wait, WAKER_PROGRAM, "a child process");
        break;
    case SYS_pause:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
        wait_for(wait, WAKER_ANYONE, "a signal");
        break;
    case SYS_fcntl:
        if (call->arguments[1] == F_SETLKW || call->arguments[1] == F_OFD_SETLKW)
            wait_for(wait, WAKER_ANYONE, "a file lock");
        break;
    case SYS_flock:
        wait_for(wait, WAKER_ANYONE, "a file lock");
        break;
    case SYS_semop:
    case SYS_semtimedop:
    case SYS_msgsnd:
    case SYS_msgrcv:
    case SYS_mq_timedsend:
    case SYS_mq_timedreceive:
        wait_for(wait, WAKER_ANYONE, "a semaphore or a message queue");
        break;
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_mremap:
    case SYS_madvise:
    case SYS_rt_sigprocmask:
    case SYS_rt_sigreturn:
    case SYS_stat:
    case SYS_fstat:
    case SYS_lstat:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_access:
    case SYS_readlink:
    case SYS_getdents64:
        wait->is_quiet = true;
        break;
    default:
        break;
    }
}

void waits_begin(struct thread *thread)
{
    struct wait *wait = &thread->repeat->wait;

    *wait = (struct wait){.descriptor = -1,
                          .deadline = thread->call.is_restarted ? wait->deadline : NEVER};
    classify(wait, &thread->call);
}

// NEVER for none, and for one that the kernel is going to refuse.
static uint64_t read_timeout(const struct thread *thread, const struct timeout_rule *rule)
{
    uint64_t argument = thread->call.arguments[rule->argument];
    struct timespec exact;
    struct timeval rough;

    if (rule->form == IN_MILLISECONDS)
        return (int)argument < 0 ? NEVER : (int)argument * MILLISECOND;
    if (rule->form == AS_TIMEVAL)
        return call_read(thread, argument, &rough, sizeof rough) ? time_from_timeval(rough) : NEVER;
    return call_read(thread, argument, &exact, sizeof exact) ? time_from_timespec(exact) : NEVER;
}

// Whether the timeout is a reading of some clock, rather than a length of time.
static bool is_absolute(const struct system_call *call, clockid_t *clock)
{
    int operation = (int)call->arguments[1] & FUTEX_CMD_MASK;

    *clock = CLOCK_REALTIME;
    switch (call->number) {
    case SYS_futex:
        if (!(call->arguments[1] & FUTEX_CLOCK_REALTIME) && operation != FUTEX_LOCK_PI)
            *clock = CLOCK_MONOTONIC;
        return operation != FUTEX_WAIT;
    case SYS_futex_waitv:
        *clock = (clockid_t)call->arguments[4];
        return true;
    case SYS_clock_nanosleep:
        *clock = (clockid_t)call->arguments[0];
        return call->arguments[1] & TIMER_ABSTIME;
    default:
        return call->number == SYS_mq_timedsend || call->number == SYS_mq_timedreceive;
    }
}

static uint64_t find_deadline(struct thread *thread, uint64_t timeout)
{
    uint64_t now = thread_virtual_time(thread), reading;
    clockid_t clock;

    if (!is_absolute(&thread->call, &clock))
        return now + timeout;
    reading = clocks_read(thread, clock);
    return now + (timeout > reading ? timeout - reading : 0);
}

static void take_timeout_away(struct thread *thread, const struct timeout_rule *rule)
{
    const struct timespec ages = {.tv_sec = INT32_MAX};

    if (!is_sleep(rule->number)) {
        call_replace_argument(thread, rule->argument, rule->form == IN_MILLISECONDS ? -1 : 0);
        return;
    }
    call_replace_argument(thread, rule->argument, vdso_put_scratch(thread, &ages, sizeof ages));
    call_replace_argument(thread, rule->rest_at, 0);
    if (rule->number == SYS_clock_nanosleep)
        call_replace_argument(thread, 1, 0); // which makes it a length
}

void waits_entered(struct thread *thread)
{
    struct wait *wait = &thread->repeat->wait;
    const struct timeout_rule *rule = wait->waker ? timeout_rule_of(thread->call.number) : NULL;
    uint64_t timeout = rule ? read_timeout(thread, rule) : NEVER;

    if (timeout == 0) { // the thread polls
        wait->waker = WAKER_NONE;
        wait->deadline = NEVER;
        schedule_yield(thread);
    } else if (timeout != NEVER) {
        if (wait->deadline == NEVER)
            wait->deadline = find_deadline(thread, timeout);
        take_timeout_away(thread, rule);
    }
}

void waits_time_out(struct thread *thread)
{
    thread->repeat->wait.has_timed_out = true;
    thread_interrupt(thread);
}

static void clear_descriptor_sets(const struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    size_t words = ((size_t)(int)arguments[0] + 63) / 64;
    uint64_t *zeros = xcalloc(words + 1, sizeof *zeros);

    for (unsigned set = 1; set <= 3; set++)
        call_give_if_asked(thread, arguments[set], zeros, words * sizeof *zeros);
    free(zeros);
}

static void give_rest(struct thread *thread, const struct timeout_rule *rule)
{
    uint64_t now = repeat_of(thread)->schedule.now, deadline = thread->repeat->wait.deadline;
    uint64_t rest = deadline > now ? deadline - now : 0,
             address = thread->call.arguments[rule->rest_at];
    struct timespec exact = time_to_timespec(rest);
    struct timeval rough = time_to_timeval(rest);

    if (rule->form == AS_TIMEVAL)
        call_give_if_asked(thread, address, &rough, sizeof rough);
    else
        call_give_if_asked(thread, address, &exact, sizeof exact);
}

void waits_returned(struct thread *thread)
{
    const struct wait *wait = &thread->repeat->wait;
    const struct timeout_rule *rule = timeout_rule_of(thread->call.number);
    bool was_woken = thread_restart_is_pending(thread) || call_result(thread) == -EINTR;
    clockid_t clock;

    if (!rule || wait->deadline == NEVER)
        return;

    if (was_woken && wait->has_timed_out) {
        call_set_result(thread, rule->result);
        thread->must_pause |= thread->call.exposed; // for the kernel to put its mask back
        if (rule->number == SYS_select || rule->number == SYS_pselect6)
            clear_descriptor_sets(thread);
    } else if (call_result(thread) == -ERESTARTSYS ||
               call_result(thread) == -ERESTART_RESTARTBLOCK) {
        // A handler ends a wait that has a timeout. Otherwise the call has to come by us again.
        call_set_result(thread, -ERESTARTNOHAND);
    }

    if (rule->rest_at >= 0 && (!is_sleep(rule->number) || (was_woken && !wait->has_timed_out &&
                                                           !is_absolute(&thread->call, &clock))))
        give_rest(thread, rule);
}

void waits_suspect_sleepers(struct schedule *schedule)
{
    ARRAY_FOR_EACH(thread, schedule->threads) {
        struct repeat_thread *own = (*thread)->repeat;

        own->turn.may_have_woken |= own->wait.waker >= WAKER_VFORK_CHILD;
    }
}
