#include "engine/repeat/schedule.h"

#include <errno.h>
#include <sys/syscall.h>

#include "engine/cache/runtime/cache.h"
#include "engine/repeat/repeat_state.h"
#include "engine/task/path_log.h"
#include "target/procfs.h"

static struct schedule *schedule_of(const struct thread *thread)
{
    return &repeat_of(thread)->schedule;
}

void schedule_init(struct schedule *schedule, pid_t first_pid, uint64_t seed)
{
    *schedule = (struct schedule){
        .now = VIRTUAL_START, .random_state = seed, .first_pid = first_pid, .patience = NEVER};
}

void schedule_finish(struct schedule *schedule)
{
    ARRAY_FINISH(schedule->threads);
    ARRAY_FINISH(schedule->ending);
}

void schedule_add(struct thread *thread)
{
    struct schedule *schedule = schedule_of(thread);

    thread->repeat->turn.state = TURN_DUE;
    thread->budget.end = schedule->now;
    ARRAY_PUSH(schedule->threads, thread);
}

// Brings the clocks up to where the running thread is.
static void account(struct schedule *schedule, struct thread *thread)
{
    uint64_t spent = thread_virtual_time(thread) - schedule->now;

    schedule->now += spent;
    ids_add_cpu_time(thread, spent);
    if (schedule->turn_end != NEVER)
        thread->repeat->turn.contended += spent;
}

void schedule_stop_running(struct schedule *schedule, enum turn_state state)
{
    struct thread *thread = schedule->running;

    if (schedule->threads.count > 1 && thread->activity != THREAD_IN_CACHE)
        cache_update_time(thread);
    account(schedule, thread);
    thread->repeat->turn.state = state;
    schedule->latest = state == TURN_READY ? thread : NULL;
    schedule->running = NULL;
}

enum sleep_state schedule_probe(const struct schedule *schedule, struct thread *thread)
{
    enum { MOST_OPEN_PROBES = 100 }; // each takes two descriptors
    struct repeat_thread *own = thread->repeat;
    enum sleep_state state =
        sleep_probe_ask(&own->turn.probe, thread->tid, own->wait.waker == WAKER_VFORK_CHILD);

    if (schedule->threads.count > MOST_OPEN_PROBES)
        sleep_probe_finish(&own->turn.probe);
    return state;
}

static void suspect_all(struct schedule *schedule)
{
    ARRAY_FOR_EACH(thread, schedule->threads)
        (*thread)->repeat->turn.may_have_woken = true;
}

// The kernel ends the threads of a process in any order, and the sink must not see which.
static void doom(struct schedule *schedule, struct thread *thread)
{
    if (schedule->running == thread)
        schedule_stop_running(schedule, TURN_DOOMED);
    thread->repeat->turn.state = TURN_DOOMED;
    cache_retire(thread);
    path_log_notice(thread, NOTICE_THREAD_END, NULL, 0);
    thread->path_log.started = false;
}

// One that execs lives on, and one that runs code has yet to be settled.
static bool may_be_doomed(const struct thread *thread)
{
    long call = thread->call.number;

    return thread->activity != THREAD_IN_CACHE && thread->activity != THREAD_STEPPING &&
           !(thread->activity == THREAD_IN_SYSCALL && (call == SYS_execve || call == SYS_execveat));
}

static void doom_process(struct schedule *schedule, const struct process *process)
{
    ARRAY_FOR_EACH(thread, schedule->threads) {
        if ((*thread)->process == process && may_be_doomed(*thread))
            doom(schedule, *thread);
    }
}

void schedule_note_exit(struct thread *thread)
{
    struct schedule *schedule = schedule_of(thread);
    bool ends_alone = thread->activity == THREAD_IN_SYSCALL && thread->call.number == SYS_exit;

    if (!ends_alone && thread->repeat->turn.state != TURN_DOOMED)
        doom_process(schedule, thread->process);
    ARRAY_PUSH(schedule->ending,
               (struct ending_thread){thread->tid, thread->tid == thread->process->record->pid});
}

void schedule_remove(struct thread *thread)
{
    struct schedule *schedule = schedule_of(thread);
    size_t at = 0;

    if (schedule->running == thread)
        schedule_stop_running(schedule, TURN_DOOMED);
    if (schedule->latest == thread)
        schedule->latest = NULL;
    if (schedule->untallied == thread)
        schedule->untallied = NULL;
    while (schedule->threads.items[at] != thread)
        at++;
    ARRAY_SPLICE(schedule->threads, at, 1, NULL, 0);
    sleep_probe_finish(&thread->repeat->turn.probe);

    // The end of a process sends signals. That of a thread only wakes futexes that are not private.
    ARRAY_FOR_EACH(other, schedule->threads) {
        struct repeat_thread *own = (*other)->repeat;

        own->turn.may_have_woken |= thread->process->threads.count == 1 || !own->wait.futex;
    }
}

bool schedule_admit(struct thread *thread)
{
    struct schedule *schedule = schedule_of(thread);
    struct turn *turn = &thread->repeat->turn;

    if (schedule->running == thread) {
        if (!schedule->must_decide && thread->budget.left > 0) {
            account(schedule, thread);
            return true;
        }
        schedule_stop_running(schedule, TURN_READY);
    } else if (turn->state != TURN_DOOMED) {
        // Only something outside can wake a thread while another runs code.
        if (schedule->running && schedule->running->activity == THREAD_IN_CACHE)
            thread_interrupt(schedule->running);
        schedule->must_decide = true;
        turn->state = TURN_READY;
    }
    return false;
}

void repeat_thread_suspended(struct thread *thread)
{
    if (!thread->repeat)
        return;

    struct schedule *schedule = schedule_of(thread);

    if (schedule->running == thread)
        schedule_stop_running(schedule, TURN_SUSPENDED);
    thread->repeat->turn.state = TURN_SUSPENDED;
    suspect_all(schedule);
}

void schedule_note_signal(struct schedule *schedule, int signal)
{
    suspect_all(schedule);
    if (signal != SIGKILL && signal != SIGCONT)
        return;

    // These two act on threads that are stopped, too.
    ARRAY_FOR_EACH(thread, schedule->threads) {
        struct turn *turn = &(*thread)->repeat->turn;
        struct thread_status status;

        if (turn->state == TURN_DOOMED || !procfs_status((*thread)->tid, &status) ||
            !((status.pending | status.own_pending) & SIGNAL_BIT(signal)))
            continue;
        if (signal == SIGKILL)
            doom_process(schedule, (*thread)->process);
        else if (turn->state == TURN_SUSPENDED)
            turn->state = TURN_DUE;
    }
}

// Such a thread is likely to ask again and again.
static bool has_found_nothing(const struct thread *thread)
{
    long number = thread->call.number, result = (long)thread->regs.rax;

    return number == SYS_wait4
               ? result == 0
               : result == -EAGAIN && number != SYS_futex && number != SYS_rt_sigreturn;
}

void schedule_note_return(struct thread *thread)
{
    struct schedule *schedule = schedule_of(thread);
    const struct wait *wait = &thread->repeat->wait;

    thread->repeat->turn.is_urgent =
        schedule->running != thread &&
        (thread_restart_is_pending(thread) || (long)thread->regs.rax == -EINTR);
    if (schedule->running == thread && has_found_nothing(thread))
        schedule_yield(thread);
    if (thread->call.number == SYS_rt_sigaction) // see signals_set_handler
        suspect_all(schedule);
    else if (!wait->is_quiet)
        waits_suspect_sleepers(schedule);
    schedule->must_decide = true;
}

void schedule_update_time(struct thread *thread)
{
    if (schedule_of(thread)->running != thread)
        return;
    cache_update_time(thread);
    account(schedule_of(thread), thread);
}

void schedule_charge(struct thread *thread, uint64_t time)
{
    thread->budget.left -= (int64_t)time;
}

void schedule_yield(struct thread *thread)
{
    struct schedule *schedule = schedule_of(thread);

    schedule_charge(thread, 10 * MICROSECOND);
    if (schedule->turn_end != NEVER)
        schedule->turn_end = 0;
    schedule->must_decide = true;
}
