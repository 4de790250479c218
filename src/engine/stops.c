#include "engine/stops.h"

#include <linux/sched.h>
#include <unistd.h>

#include "engine/areas.h"
#include "engine/attach.h"
#include "engine/calls.h"
#include "engine/control.h"
#include "engine/journal.h"
#include "engine/release.h"
#include "engine/signals.h"
#include "target/procfs.h"
#include "util/message.h"

static void on_signal(struct stops *stops, struct thread *thread)
{
    siginfo_t info;

    if (!tracee_get_signal(thread->tid, &info))
        return;
    if (signals_came_out_of_turn(thread, &info)) {
        tracee_resume(thread->tid, PTRACE_CONT, info.si_signo);
        return;
    }

    enum settling settling = thread_settle(thread, &info);
    if (settling == SETTLING_FAILED)
        return;
    if (thread->process->record->pid == stops->first_pid && info.si_code <= 0)
        stops->senders[info.si_signo] = info.si_pid;
    if (settling == SETTLED_WITHOUT_SIGNAL || !signals_deliver(thread, &info))
        thread_resume(thread);
}

static void on_call(struct thread *thread)
{
    if (!thread_fetch_registers(thread))
        return;
    if (thread->activity == THREAD_ENTERING_CALL) {
        call_entered(thread);
    } else {
        call_returned(thread);
        thread_resume(thread);
    }
}

static void on_pause(struct thread *thread, bool job_control)
{
    // A trap or a fault that is on its way belongs to the place where the thread is now.
    if (thread->activity != THREAD_PAUSING && tracee_has_synchronous_signal(thread->tid)) {
        thread->must_pause |= job_control;
        tracee_resume(thread->tid, PTRACE_CONT, 0);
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
    if (job_control && !thread->process->leaving)
        thread_run(thread, THREAD_PAUSING, PTRACE_LISTEN, 0);
    else
        thread_resume(thread);
}

static struct process *create_child(const struct thread *parent, pid_t pid, uint64_t flags)
{
    const struct process *origin = parent->process;
    struct run *run = origin->run;
    struct process *child =
        process_create(run, pid, flags & CLONE_VM ? origin->space : space_create(pid));

    child->record->path = origin->record->path;
    child->ignored = origin->ignored;
    child->caught = flags & CLONE_CLEAR_SIGHAND ? 0 : origin->caught;
    child->own_seccomp = origin->own_seccomp;
    child->had_rseq = origin->had_rseq;
    if (!run->follow) {
        run->processes_seen--;
        release_begin(child);
    } else if (origin->leaving) {
        release_begin(child);
    } else if (!child->space) {
        release_for(child, RELEASE_UNREADABLE);
    }
    return child;
}

static void claim(struct stops *stops, pid_t tid)
{
    ARRAY_FOR_EACH(stop, stops->unclaimed) {
        if (stop->tid == tid) {
            struct stop first = *stop;

            *stop = stops->unclaimed.items[--stops->unclaimed.count];
            stops_handle(stops, &first);
            return;
        }
    }
}

// The child may have been killed and seen off already. A parent that has been killed may have
// moved on to its last stop, whose message is no id at all.
static bool is_newcomer(const struct run *run, pid_t tid)
{
    struct thread_status status;

    return !map_get(&run->threads, tid) && procfs_status(tid, &status) && status.tracer == getpid();
}

static void on_clone(struct stops *stops, struct thread *parent)
{
    pid_t tid = tracee_event_tid(parent->tid);

    if (parent->activity != THREAD_IN_CALL && thread_fetch_registers(parent))
        call_adopt(parent);
    if (is_newcomer(stops->run, tid)) {
        uint64_t flags = parent->call.clone_flags;
        bool is_thread = flags & CLONE_THREAD;
        struct thread *child =
            thread_create(is_thread ? parent->process : create_child(parent, tid, flags), tid);

        if (!(flags & CLONE_VM))
            child->rseq = parent->rseq;
        if (!is_thread && !stops->run->follow)
            stops->run->threads_seen--;
        else
            journal_notice(child, NOTICE_THREAD_START, parent, parent->call.clone_stack);
        areas_describe_stack(child, parent->call.clone_stack);
    }
    parent->activity = THREAD_IN_CALL;
    tracee_resume(parent->tid, PTRACE_SYSCALL, 0);
    claim(stops, tid);
}

// A thread that execs takes the id of the main thread, and all the others are gone.
static struct thread *find_survivor(struct run *run, pid_t pid)
{
    struct thread *thread = map_get(&run->threads, tracee_event_tid(pid));

    if (!thread)
        return NULL;
    for (size_t left = thread->process->threads.count; left--;) {
        if (thread->process->threads.items[left] != thread)
            release_forget(thread->process->threads.items[left]);
    }
    map_remove(&run->threads, thread->tid);
    thread->tid = pid;
    map_put(&run->threads, pid, thread);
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
    release_space(thread, space_create(pid));
    process_refresh(process, pid);
    process->had_rseq = false;
    thread->rseq = (struct rseq_area){0};
    thread->call = (struct call){.number = -1, .exposed = true};
    thread->greeted = true;
    thread->journal.has_new_image = true;
    thread_run(thread, THREAD_IN_CALL, PTRACE_SYSCALL, 0);
    if (!process->space)
        release_for(process, RELEASE_UNREADABLE);
    else if (!is_first_image && procfs_lost_privileges(pid))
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
    if (thread)
        release_check_space(thread);
    tracee_resume(tid, gives_status ? PTRACE_CONT : PTRACE_DETACH, 0);
    if (thread)
        release_forget(thread);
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

void stops_handle(struct stops *stops, const struct stop *stop)
{
    struct thread *thread = map_get(&stops->run->threads, stop->tid);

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
    else if (stop->kind == STOP_CALL)
        on_call(thread);
    else if (stop->kind == STOP_CLONE)
        on_clone(stops, thread);
    else
        on_pause(thread, stop->kind == STOP_JOB_CONTROL);
}

void stops_finish(struct stops *stops)
{
    ARRAY_FOR_EACH(stop, stops->unclaimed)
        tracee_resume(stop->tid, PTRACE_DETACH, 0);
    ARRAY_FINISH(stops->unclaimed);
}
