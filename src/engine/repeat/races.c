#include "engine/repeat/races.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/repeat/call_access.h"
#include "engine/repeat/polls.h"
#include "engine/repeat/repeat_state.h"
#include "engine/task/own_calls.h"
#include "target/procfs.h"

// A socket takes a longer message in pieces, and wakes the reader after each.
enum { SOCKET_PIECE_BYTES = 32768 };

static bool is_asleep(const struct thread *thread)
{
    return thread->repeat->turn.state == TURN_ASLEEP;
}

static bool sleeps_on_descriptors(const struct thread *thread)
{
    const struct wait *wait = &thread->repeat->wait;

    return is_asleep(thread) && wait->waker >= WAKER_PROGRAM &&
           (wait->transfer.kind || polls_is_poll(thread->call.number));
}

static bool has_watcher(const struct schedule *schedule, const struct process *process)
{
    ARRAY_FOR_EACH(thread, schedule->threads) {
        if ((*thread)->process != process && sleeps_on_descriptors(*thread))
            return true;
    }
    return false;
}

// Waits until one that may have been woken has stopped, or is asleep again.
static void await_sleeper(const struct schedule *schedule, struct thread *sleeper)
{
    while (schedule_probe(schedule, sleeper) == SLEEP_AWAKE)
        nanosleep(&(struct timespec){.tv_nsec = 10 * MICROSECOND}, NULL);
}

static void close_and_await_sleepers(struct thread *thread, int descriptor)
{
    struct schedule *schedule = &repeat_of(thread)->schedule;

    if (thread_inject(thread, SYS_close, (uint64_t[6]){descriptor}) == INJECT_FORBIDDEN)
        schedule->closing = CLOSED_AT_ONCE;
    ARRAY_FOR_EACH(other, schedule->threads) {
        if (sleeps_on_descriptors(*other))
            await_sleeper(schedule, *other);
    }
}

void races_before_call(struct thread *thread)
{
    struct repeat *repeat = repeat_of(thread);
    const struct system_call *call = &thread->call;

    if (call->clone_flags & CLONE_FILES && !(call->clone_flags & CLONE_THREAD))
        repeat->files.has_shared_descriptors = true;
    if ((call->number != SYS_exit_group &&
         (call->number != SYS_exit || thread->process->threads.count > 1)) ||
        repeat->files.has_shared_descriptors || !has_watcher(&repeat->schedule, thread->process))
        return;

    DIR *listing = fdopendir(procfs_open(thread->tid, "fd", O_RDONLY));

    if (!listing)
        return;
    repeat->schedule.closing = CLOSED_IN_ORDER;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        int descriptor = entry->d_name[0] == '.' ? -1 : (int)strtol(entry->d_name, NULL, 10);
        enum descriptor_kind kind = descriptor_describe(thread, descriptor).kind;

        if (kind == DESCRIPTOR_OWN_PIPE || kind == DESCRIPTOR_OWN_SOCKET)
            close_and_await_sleepers(thread, descriptor);
    }
    closedir(listing);
}

void races_thread_exiting(const struct thread *thread)
{
    struct schedule *schedule = &repeat_of(thread)->schedule;
    bool leaves_others = thread->activity == THREAD_IN_SYSCALL && thread->call.number == SYS_exit &&
                         thread->process->threads.count > 1;

    if (!leaves_others && schedule->closing != CLOSED_IN_ORDER)
        schedule->closing = CLOSED_AT_ONCE;
}

static bool is_same(struct descriptor one, struct descriptor other)
{
    return one.kind == other.kind && one.object == other.object;
}

static bool polls_for(struct thread *poller, const struct wait *wait)
{
    poll_list polled = polls_list(poller);
    bool is_there = false;

    ARRAY_FOR_EACH(entry, polled) {
        is_there |= entry->events & (wait->is_output ? POLLOUT : POLLIN) &&
                    is_same(descriptor_describe(poller, entry->fd), wait->transfer);
    }
    ARRAY_FINISH(polled);
    return is_there;
}

// Whether one call reads what the other writes.
static bool are_opposite(const struct wait *one, const struct wait *other)
{
    if (one->is_output == other->is_output || one->transfer.kind != other->transfer.kind)
        return false;
    return one->transfer.kind == DESCRIPTOR_OWN_SOCKET
               ? files_are_a_pair(one->transfer.object, other->transfer.object)
               : one->transfer.object == other->transfer.object;
}

static void interrupt_polls(struct schedule *schedule, struct wait *taker)
{
    ARRAY_FOR_EACH(poller, schedule->threads) {
        if (!is_asleep(*poller) || !polls_is_poll((*poller)->call.number) ||
            !polls_for(*poller, taker))
            continue;
        thread_interrupt(*poller);
        await_sleeper(schedule, *poller);
        (*poller)->repeat->turn.state = TURN_DUE;
    }
    taker->rivalry.is_polled = false;
}

static void enter_transfer(struct thread *thread)
{
    struct schedule *schedule = &repeat_of(thread)->schedule;
    struct wait *wait = &thread->repeat->wait;

    ARRAY_FOR_EACH(other, schedule->threads) {
        struct wait *theirs = &(*other)->repeat->wait;

        if (!is_asleep(*other) || !are_opposite(wait, theirs))
            continue;
        if (theirs->rivalry.is_polled)
            interrupt_polls(schedule, theirs);
        if (wait->transfer.kind == DESCRIPTOR_OWN_SOCKET)
            wait->rivalry.has_partner = theirs->rivalry.has_partner = true;
    }
}

// They end in any order, and whoever waits for one of them is woken by the first.
static void check_group_kill(const struct thread *killer)
{
    struct repeat *repeat = repeat_of(killer);
    pid_t target = ids_to_real(&repeat->ids, (pid_t)killer->call.arguments[0]);
    pid_t group = target ? -target : getpgid(killer->tid);
    unsigned victims = 0;

    ARRAY_FOR_EACH(thread, repeat->schedule.threads) {
        victims += *thread == (*thread)->process->threads.items[0] &&
                   (target == -1 || getpgid((*thread)->tid) == group);
    }
    if (victims > 1)
        repeat_note_unfixed(repeat, "the order in which the processes of a killed group end");
}

void races_entered(struct thread *thread)
{
    const struct system_call *call = &thread->call;

    if (thread->repeat->wait.transfer.kind)
        enter_transfer(thread);
    else if (call->number == SYS_execve || call->number == SYS_execveat ||
             call->number == SYS_close_range)
        repeat_of(thread)->schedule.closing = CLOSED_AT_ONCE;
    else if (call->number == SYS_kill && (pid_t)call->arguments[0] <= 0 &&
             (int)call->arguments[1] == SIGKILL)
        check_group_kill(thread);
}

// The child that a call waits for, 0 if any of several will do, or -1 for another call.
static pid_t awaited_child(const struct system_call *call)
{
    if (call->number == SYS_wait4)
        return (pid_t)call->arguments[0] > 0 ? (pid_t)call->arguments[0] : 0;
    if (call->number == SYS_waitid && call->arguments[0] != P_ALL && call->arguments[0] != P_PGID)
        return (pid_t)call->arguments[1]; // or its pidfd
    return call->number == SYS_waitid ? 0 : -1;
}

static bool await_one_child(const struct thread *one, const struct thread *other)
{
    pid_t first = awaited_child(&one->call), second = awaited_child(&other->call);

    return one->process == other->process && first >= 0 && second >= 0 &&
           (first == second || !first || !second);
}

// Notes whether `taker`, once woken, could take away what `other` has been woken for too.
static void compare_sleepers(struct thread *taker, struct thread *other)
{
    struct wait *wait = &taker->repeat->wait;
    const struct wait *theirs = &other->repeat->wait;

    if (!wait->transfer.kind)
        wait->rivalry.has_rival |= await_one_child(taker, other);
    else if (polls_is_poll(other->call.number))
        wait->rivalry.is_polled |= polls_for(other, wait);
    else if (!is_same(wait->transfer, theirs->transfer) || wait->is_output != theirs->is_output)
        return;
    else if (wait->transfer.kind == DESCRIPTOR_OWN_PIPE)
        wait->rivalry.is_in_line = !wait->is_output;
    else
        wait->rivalry.has_rival = true;
}

void races_fell_asleep(struct thread *thread)
{
    thread->repeat->wait.rivalry.has_slept = true;
    if (thread->repeat->wait.waker != WAKER_PROGRAM)
        return;
    ARRAY_FOR_EACH(other, repeat_of(thread)->schedule.threads) {
        if (*other != thread && is_asleep(*other) &&
            (*other)->repeat->wait.waker == WAKER_PROGRAM) {
            compare_sleepers(thread, *other);
            compare_sleepers(*other, thread);
        }
    }
}

// The program wakes nobody while its running thread is in its own code, or while all sleep.
static bool was_woken_from_outside(const struct thread *thread)
{
    const struct schedule *schedule = &repeat_of(thread)->schedule;
    const struct thread *running = schedule->running;

    if (!is_asleep(thread) || thread->repeat->wait.waker == WAKER_OUTSIDE)
        return false;
    if (!running)
        return schedule->is_idle;
    return !running->delivering &&
           (running->activity == THREAD_IN_CACHE || running->activity == THREAD_STEPPING);
}

void races_returned(struct thread *thread)
{
    struct repeat *repeat = repeat_of(thread);
    const struct wait *wait = &thread->repeat->wait;
    const struct rivalry *rivalry = &wait->rivalry;
    long result = call_result(thread);
    bool has_taken = wait->transfer.kind ? result > 0 : result >= 0;

    // A reader that empties much of a pipe wakes the writer along with the next in line.
    if (((rivalry->has_rival || rivalry->is_polled) && has_taken) ||
        (rivalry->is_in_line && result > PIPE_BUF))
        repeat_note_unfixed(repeat, "a race between threads that wait for %s", wait->what);
    else if (rivalry->has_partner && result >= SOCKET_PIECE_BYTES)
        repeat_note_unfixed(repeat, "the pieces of a long message on a socket pair");
    else if (rivalry->has_slept && repeat->schedule.closing == CLOSED_AT_ONCE &&
             polls_is_poll(thread->call.number) && result > 0)
        repeat_note_unfixed(repeat, "a poll of descriptors that a process closed all at once");
    else if (result >= 0 && was_woken_from_outside(thread))
        repeat_note_unfixed(repeat, "a wait that something outside ended");
}
