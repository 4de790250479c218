#include "engine/driver/stops.h"

#include <linux/sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine/cache/runtime/cache.h"
#include "engine/driver/areas.h"
#include "engine/driver/attach.h"
#include "engine/driver/control.h"
#include "engine/driver/release.h"
#include "engine/driver/restart.h"
#include "engine/driver/rseq.h"
#include "engine/driver/stop_log.h"
#include "engine/driver/syscalls.h"
#include "engine/repeat/repeat.h"
#include "engine/task/path_log.h"
#include "engine/task/signals.h"
#include "symbols/generated/generated_names.h"
#include "target/procfs.h"
#include "util/message.h"

static void on_signal(struct stops *stops, struct thread *thread)
{
    siginfo_t info;

    if (!tracee_get_signal(thread->tid, &info))
        return;
    if (thread->activity == THREAD_IN_CACHE && cache_answer_trap(thread, &info))
        return;
    if (signals_came_out_of_turn(thread, &info)) {
        thread_go_on(thread, PTRACE_CONT, info.si_signo);
        return;
    }

    enum settling settling = thread_settle(thread, &info);
    if (settling == SETTLING_FAILED)
        return;
    if (thread->process->record->pid == stops->first_pid && info.si_code <= 0)
        stops->senders[info.si_signo] = info.si_pid;
    if (settling == SETTLED_WITHOUT_SIGNAL || !signals_admit(thread, &info)) {
        thread_resume(thread);
        return;
    }
    rseq_abort(thread);
    repeat_signal(thread, &info);
    signals_deliver(thread, &info);
}

static void on_call(struct thread *thread)
{
    if (!thread_fetch_registers(thread))
        return;
    if (thread->activity == THREAD_ENTERING_SYSCALL) {
        syscall_entered(thread);
    } else {
        if (thread->call.number == SYS_rt_sigreturn)
            path_log_notice(thread, NOTICE_HANDLER_RETURN, NULL, 0);
        syscall_returned(thread);
        thread_resume(thread);
    }
}

static void on_pause(struct thread *thread, bool job_control)
{
    // A trap or a fault that is on its way belongs to the place where the thread is now.
    if (thread->activity != THREAD_PAUSING && tracee_has_synchronous_signal(thread->tid)) {
        thread->must_pause |= job_control;
        thread_go_on(thread, PTRACE_CONT, 0);
        return;
    }
    if (thread_settle(thread, NULL) == SETTLING_FAILED)
        return;
    if (!thread->greeted) {
        attach_greet(thread);
        // Only a pause can be left with PTRACE_LISTEN, and our own calls have taken it from there.
        thread->must_pause |= job_control;
        job_control = false;
    }
    if (job_control)
        restart_not_after_stop(thread);
    if (job_control && !thread->process->leaving) {
        thread_run(thread, THREAD_PAUSING, PTRACE_LISTEN, 0);
        repeat_thread_suspended(thread);
    } else {
        thread_resume(thread);
    }
}

static struct process *create_process(const struct process *origin, pid_t pid, uint64_t flags)
{
    struct process *child = process_create(
        origin->run, pid, flags & CLONE_VM ? origin->space : space_create(origin->run, pid));

    child->record->path = origin->record->path;
    child->record->arguments = origin->record->arguments;
    if (child->space && origin->space)
        generated_names_inherit(child->space->names, origin->space->names);
    child->ignored = origin->ignored;
    child->caught = flags & CLONE_CLEAR_SIGHAND ? 0 : origin->caught;
    child->rseq_mode = origin->rseq_mode;
    filters_copy(&child->filters, &origin->filters);
    return child;
}

static void create_child(struct thread *parent, pid_t tid)
{
    struct process *origin = parent->process;
    struct run *run = origin->run;
    uint64_t flags = parent->call.clone_flags;
    struct process *process = flags & CLONE_THREAD ? origin : create_process(origin, tid, flags);
    struct thread *child = thread_create(process, tid);

    child->is_unexamined = parent->is_unexamined;
    child->has_shadow_stack = parent->has_shadow_stack;
    if (!(flags & CLONE_VM))
        child->rseq = parent->rseq;
    if (process != origin && !run->follow) {
        run->processes_seen--;
        run->threads_seen--;
        release_begin(process);
        return;
    }
    if (origin->leaving)
        release_begin(process);
    release_if_unreadable(process);
    repeat_thread_born(child, parent);
    path_log_notice(child, NOTICE_THREAD_START, parent, parent->call.clone_stack);
    areas_describe_stack(child, parent->call.clone_stack);
}

// Removes a thread's stop from among the unclaimed, if it has one there.
static void drop_unclaimed(struct stops *stops, pid_t tid)
{
    ARRAY_FOR_EACH(stop, stops->unclaimed) {
        if (stop->tid == tid) {
            *stop = stops->unclaimed.items[--stops->unclaimed.count];
            return;
        }
    }
}

// The child may have been killed and seen off already. A parent that has been killed may have
// moved on to its last stop, whose message is no id at all.
static bool is_newcomer(const struct run *run, pid_t tid)
{
    struct thread_status status;

    return tid > 0 && !map_get(&run->threads, tid) && procfs_status(tid, &status) &&
           status.tracer == getpid();
}

static void adopt_child(struct stops *stops, struct thread *parent, pid_t tid)
{
    if (is_newcomer(stops->run, tid))
        create_child(parent, tid);
    parent->call.has_cloned = true;
}

static void on_clone(struct stops *stops, struct thread *parent)
{
    pid_t tid = tracee_event_tid(parent->tid);

    if (parent->activity != THREAD_IN_SYSCALL && thread_fetch_registers(parent))
        syscall_adopt(parent);
    adopt_child(stops, parent, tid);
    thread_set_activity(parent, THREAD_IN_SYSCALL);
    thread_go_on(parent, PTRACE_SYSCALL, 0);
}

static bool is_in_call(const struct thread *thread, long number)
{
    return thread->activity == THREAD_IN_SYSCALL && thread->call.number == number;
}

// Whether it may have made a child that we have not been told of.
static bool is_cloning(const struct thread *thread)
{
    return !thread->call.has_cloned &&
           (is_in_call(thread, SYS_clone) || is_in_call(thread, SYS_clone3) ||
            is_in_call(thread, SYS_fork) || is_in_call(thread, SYS_vfork));
}

static bool is_execing(const struct thread *thread)
{
    return is_in_call(thread, SYS_execve) || is_in_call(thread, SYS_execveat);
}

// A thread that execs takes the id of the main thread, and all the others are gone. If it has been
// killed since, its former id is lost.
static struct thread *find_survivor(struct run *run, pid_t pid)
{
    struct thread *thread = map_get(&run->threads, tracee_event_tid(pid));

    if (!thread || thread->process->record->pid != pid)
        thread = map_get(&run->threads, pid);
    if (!thread)
        return NULL;
    for (size_t left = thread->process->threads.count; left--;) {
        if (thread->process->threads.items[left] != thread)
            release_forget(thread->process->threads.items[left]);
    }
    map_remove(&run->threads, thread->tid);
    thread->tid = pid;
    map_put(&run->threads, pid, thread);
    thread->is_stopped = true;
    return thread;
}

static void on_exec(struct run *run, pid_t pid)
{
    struct thread *thread = find_survivor(run, pid);

    if (!thread) {
        tracee_resume(pid, PTRACE_DETACH, 0);
        return;
    }

    struct process *process = thread->process;
    bool is_first_image = !process->record->path;
    release_space(thread, space_create(run, pid));
    process_refresh(process, pid);
    process->rseq_mode = RSEQ_REFUSED;
    thread->rseq = (struct rseq_area){0};
    thread->call = (struct system_call){.number = -1, .exposed = true};
    thread->has_shadow_stack = thread->regs_changed = false;
    thread->greeted = !thread->is_unexamined;
    thread->path_log.has_new_image = true;
    thread->is_at_entry = true;
    thread_run(thread, THREAD_IN_SYSCALL, PTRACE_SYSCALL, 0);
    release_if_unreadable(process);
    if (process->space && !is_first_image && procfs_lost_privileges(pid))
        message_warning("%s is setuid or setgid, but runs without those privileges while traced",
                        process->record->path);
}

// A main thread that ended first could never be detached later, and our own exit would then kill
// its whole process.
static void on_exiting(struct stops *stops, struct thread *thread, pid_t tid)
{
    bool gives_status = tid == stops->first_pid && !stops->first_is_child;

    if (thread && (thread->activity == THREAD_STEPPING || thread->activity == THREAD_IN_CACHE))
        thread_settle(thread, NULL);
    // The kernel tells of no child if the parent is killed in the call, but the result names it.
    if (thread && is_cloning(thread) && thread_fetch_registers(thread))
        adopt_child(stops, thread, (pid_t)thread->regs.rax);
    if (thread) {
        repeat_thread_exiting(thread);
        release_check_space(thread);
    }
    tracee_resume(tid, gives_status ? PTRACE_CONT : PTRACE_DETACH, 0);
    if (thread) {
        thread_set_activity(thread, THREAD_DETACHED);
        release_forget(thread);
    }
}

static void on_ended(struct stops *stops, struct thread *thread, const struct stop *stop)
{
    if (stop->tid == stops->first_pid) {
        stops->first_ended = true;
        stops->first_status = stop->wait_status;
    }
    if (thread)
        release_forget(thread);
}

static void dispatch(struct stops *stops, const struct stop *stop)
{
    struct thread *thread = map_get(&stops->run->threads, stop->tid);

    stops->current = *stop;
    if (thread)
        thread->is_stopped = true;
    else
        drop_unclaimed(stops, stop->tid);
    stop_log_add(&stops->run->stats, stop, thread);
    if (thread && thread->process->record->pid == stops->first_pid)
        stops->first_stopped = stop->kind == STOP_JOB_CONTROL;
    if (stop->kind == STOP_ENDED)
        on_ended(stops, thread, stop);
    else if (stop->kind == STOP_EXITING)
        on_exiting(stops, thread, stop->tid);
    else if (stop->kind == STOP_EXEC)
        on_exec(stops->run, stop->tid);
    else if (!thread)
        ARRAY_PUSH(stops->unclaimed, *stop);
    else if (stop->kind == STOP_SIGNAL)
        on_signal(stops, thread);
    else if (stop->kind == STOP_SYSCALL)
        on_call(thread);
    else if (stop->kind == STOP_CLONE)
        on_clone(stops, thread);
    else
        on_pause(thread, stop->kind == STOP_JOB_CONTROL);
    stops->current.tid = 0;
}

// Handles the first stops of threads that we have come to know since. A stop that is lost never
// comes again, so nothing may allocate between its leaving the list and its becoming `current`.
static void dispatch_claimed(struct stops *stops)
{
    for (size_t i = 0; i < stops->unclaimed.count;) {
        struct stop first = stops->unclaimed.items[i++];

        if (map_get(&stops->run->threads, first.tid)) {
            drop_unclaimed(stops, first.tid);
            dispatch(stops, &first);
            i = 0;
        }
    }
}

void stops_handle(struct stops *stops, const struct stop *stop)
{
    dispatch(stops, stop);
    dispatch_claimed(stops);
}

// Whether a stop that a failure has cut short must be handled again.
static bool is_unfinished(const struct stop *stop, const struct thread *thread)
{
    if (!thread || stop->kind == STOP_ENDED)
        return true;
    if (!thread->is_stopped || thread->activity == THREAD_DETACHED)
        return false;
    // Once a thread is settled, it no longer matters why it stopped, unless its image is gone.
    return stop->kind == STOP_EXITING || stop->kind == STOP_EXEC ||
           (thread->activity != THREAD_SETTLED && thread->activity < THREAD_PARKED);
}

void stops_recover(struct stops *stops)
{
    struct stop cut_short = stops->current;

    stops->current.tid = 0;
    if (cut_short.tid && is_unfinished(&cut_short, map_get(&stops->run->threads, cut_short.tid)))
        dispatch(stops, &cut_short);
    dispatch_claimed(stops);
}

static void detach_unclaimed(struct stops *stops)
{
    ARRAY_FOR_EACH(stop, stops->unclaimed) {
        struct thread_status status;
        int signal = stop->kind == STOP_SIGNAL ? stop->signal : 0;

        if (tracee_resume(stop->tid, PTRACE_DETACH, signal) && stops->run->follow &&
            procfs_status(stop->tid, &status) && status.process == stop->tid) {
            message_warning("process %d runs on uncounted: its parent was killed as it started it",
                            stop->tid);
            stops->run->complete = false;
        }
    }
    stops->unclaimed.count = 0;
}

// An exec gives the thread another id some time before it stops to say so.
static bool has_vanished(const struct thread *thread)
{
    return !stop_can_come(thread->tid) &&
           !(is_execing(thread) && stop_can_come(thread->process->record->pid));
}

void stops_sweep(struct stops *stops)
{
    tid_list vanished = {0};
    bool may_be_claimed = false;

    MAP_FOR_EACH(entry, &stops->run->threads) {
        const struct thread *thread = entry->value;

        may_be_claimed |= is_cloning(thread) || (thread->was_running && !thread->greeted);
        if (has_vanished(thread))
            ARRAY_PUSH(vanished, thread->tid);
    }
    ARRAY_FOR_EACH(tid, vanished) {
        struct thread *thread = map_get(&stops->run->threads, *tid);

        if (thread)
            release_forget(thread);
    }
    ARRAY_FINISH(vanished);
    if (!may_be_claimed)
        detach_unclaimed(stops);
}

void stops_finish(struct stops *stops)
{
    for (struct stop stop; stop_next(&stop, false);)
        stops_handle(stops, &stop);
    detach_unclaimed(stops);
    ARRAY_FINISH(stops->unclaimed);
}
