#include "engine/repeat/ids.h"

#include <fcntl.h>
#include <linux/sched.h>
#include <stddef.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "engine/repeat/call_access.h"
#include "engine/repeat/repeat_state.h"
#include "engine/repeat/vdso.h"
#include "target/procfs.h"

// The first ids stand for xtrace, its process group and its session, whether or not they are one.
enum { TRACER_ID = FIRST_VIRTUAL_ID, GROUP_ID, SESSION_ID };

static struct id_table *ids_of(const struct thread *thread)
{
    return &repeat_of(thread)->ids;
}

void ids_init(struct id_table *ids)
{
    ARRAY_PUSH(ids->records, (struct id_record){.real = getpid()});
    ARRAY_PUSH(ids->records, (struct id_record){.real = getpgrp()});
    ARRAY_PUSH(ids->records, (struct id_record){.real = getsid(0)});
}

void ids_finish(struct id_table *ids)
{
    ARRAY_FINISH(ids->records);
    map_finish(&ids->by_real);
}

// Where a call of the clone family asks for the new id to be put, in the parent's memory or in the
// child's; or 0.
static uint64_t id_address(const struct thread *parent, bool in_child)
{
    const struct system_call *call = &parent->call;
    struct clone_args given = {.parent_tid = call->arguments[2], .child_tid = call->arguments[3]};

    if (!(call->clone_flags & (in_child ? CLONE_CHILD_SETTID : CLONE_PARENT_SETTID)))
        return 0;
    if (call->number == SYS_clone3)
        call_read(parent, call->arguments[0], &given, CLONE_ARGS_SIZE_VER0);
    return in_child ? given.child_tid : given.parent_tid;
}

void ids_add(struct thread *thread, const struct thread *parent)
{
    struct id_table *ids = ids_of(thread);
    pid_t id = FIRST_VIRTUAL_ID + (pid_t)ids->records.count;

    ARRAY_PUSH(ids->records, (struct id_record){.real = thread->tid});
    map_put(&ids->by_real, thread->tid, (void *)(uintptr_t)id);
    if (!parent || !parent->process->space)
        return;

    call_give_if_asked(parent, id_address(parent, false), &id, sizeof id);
    thread->repeat->id_address = id_address(parent, true);
    if (!procfs_shares_namespace(thread->tid, "pid"))
        repeat_note_unfixed(repeat_of(thread), "a PID namespace");
}

void ids_greet(struct thread *thread)
{
    pid_t id = ids_to_virtual(ids_of(thread), thread->tid);

    call_give_if_asked(thread, thread->repeat->id_address, &id, sizeof id);
    thread->repeat->id_address = 0;
}

pid_t ids_to_virtual(const struct id_table *ids, pid_t real)
{
    pid_t id = (pid_t)(uintptr_t)map_get(&ids->by_real, real);

    return id ? id : real;
}

pid_t ids_to_real(const struct id_table *ids, pid_t id)
{
    uint64_t index = (uint64_t)llabs(id) - FIRST_VIRTUAL_ID;

    if (index >= ids->records.count)
        return id;
    return id < 0 ? -ids->records.items[index].real : ids->records.items[index].real;
}

struct id_record *ids_record(const struct id_table *ids, pid_t real)
{
    pid_t id = ids_to_virtual(ids, real);

    return id == real ? NULL : &ids->records.items[id - FIRST_VIRTUAL_ID];
}

void ids_add_cpu_time(const struct thread *thread, uint64_t time)
{
    ids_record(ids_of(thread), thread->tid)->thread_time += time;
    ids_record(ids_of(thread), thread->process->record->pid)->process_time += time;
}

bool ids_answer(struct thread *thread, long *result)
{
    if (thread->call.number == SYS_getpid)
        *result = ids_to_virtual(ids_of(thread), thread->process->record->pid);
    else if (thread->call.number == SYS_gettid)
        *result = ids_to_virtual(ids_of(thread), thread->tid);
    else
        return false;
    return true;
}

// A bit for each argument that is an id.
static unsigned id_arguments(const struct system_call *call)
{
    switch (call->number) {
    case SYS_kill:
    case SYS_tkill:
    case SYS_rt_sigqueueinfo:
    case SYS_wait4:
    case SYS_getpgid:
    case SYS_getsid:
    case SYS_prlimit64:
    case SYS_pidfd_open:
    case SYS_get_robust_list:
    case SYS_process_vm_readv:
    case SYS_process_vm_writev:
    case SYS_sched_getparam:
    case SYS_sched_setparam:
    case SYS_sched_getscheduler:
    case SYS_sched_setscheduler:
    case SYS_sched_getattr:
    case SYS_sched_setattr:
    case SYS_sched_rr_get_interval:
        return 1U << 0;
    case SYS_tgkill:
    case SYS_rt_tgsigqueueinfo:
    case SYS_setpgid:
    case SYS_kcmp:
        return 1U << 0 | 1U << 1;
    case SYS_waitid:
    case SYS_getpriority:
    case SYS_setpriority:
    case SYS_ioprio_get:
    case SYS_ioprio_set:
    case SYS_ptrace:
    case SYS_perf_event_open:
        return 1U << 1;
    case SYS_fcntl:
        return call->arguments[1] == F_SETOWN ? 1U << 2 : 0;
    default:
        return 0;
    }
}

// Whether such a process exists is none of the run's doing.
static bool asks_after_outsider(const struct system_call *call)
{
    pid_t id = (pid_t)call->arguments[0];

    return (call->number == SYS_kill || call->number == SYS_tgkill ||
            call->number == SYS_pidfd_open) &&
           id > 0 && id < FIRST_VIRTUAL_ID;
}

void ids_entered(struct thread *thread)
{
    const struct system_call *call = &thread->call;

    if (asks_after_outsider(call))
        repeat_note_unfixed(repeat_of(thread), "a process outside the program");

    for (unsigned left = id_arguments(call); left; left &= left - 1) {
        unsigned index = __builtin_ctz(left);

        call_replace_argument(thread, index,
                              ids_to_real(ids_of(thread), (pid_t)call->arguments[index]));
    }

    pid_t group;
    if (call->number == SYS_ioctl && (uint32_t)call->arguments[1] == TIOCSPGRP &&
        call_read(thread, call->arguments[2], &group, sizeof group)) {
        group = ids_to_real(ids_of(thread), group);
        call_replace_argument(thread, 2, vdso_put_scratch(thread, &group, sizeof group));
    }
}

// `outsider` is the id that stands for xtrace's own, in that role.
static pid_t virtual_as(const struct id_table *ids, pid_t real, pid_t outsider)
{
    return real == ids_to_real(ids, outsider) ? outsider : ids_to_virtual(ids, real);
}

static void return_id(struct thread *thread, pid_t outsider)
{
    call_set_result(thread, virtual_as(ids_of(thread), (pid_t)call_result(thread), outsider));
}

static void follow_wait(struct thread *thread, pid_t child, uint64_t usage_address)
{
    const struct id_record *record = ids_record(ids_of(thread), child);
    uint64_t time = record ? record->process_time + record->children_time : 0;
    struct rusage usage = {.ru_utime = time_to_timeval(time)};

    if (!map_get(&thread->process->run->threads, child)) // it has ended, and not just stopped
        ids_record(ids_of(thread), thread->process->record->pid)->children_time += time;
    call_give_if_asked(thread, usage_address, &usage, sizeof usage);
}

bool ids_fix_signal(struct thread *thread, siginfo_t *info)
{
    struct repeat *repeat = repeat_of(thread);
    bool is_of_child = info->si_signo == SIGCHLD && info->si_code > 0;

    if (signal_is_synchronous(info))
        return false;
    if (timers_explain_signal(thread, info) ||
        info->si_code == SI_QUEUE) // which its sender fills in
        return true;

    if ((is_of_child || info->si_code == SI_USER || info->si_code == SI_TKILL) &&
        ids_record(&repeat->ids, info->si_pid))
        info->si_pid = ids_to_virtual(&repeat->ids, info->si_pid);
    else
        repeat_note_unfixed(repeat, "a signal from outside (%s)", strsignal(info->si_signo));
    if (is_of_child)
        info->si_utime = info->si_stime = 0;
    return true;
}

static void fix_taken_signal(struct thread *thread, uint64_t address, bool is_from_wait)
{
    siginfo_t info;

    if (!call_read(thread, address, &info, sizeof info) || !info.si_signo)
        return;
    if (is_from_wait && !(thread->call.arguments[3] & WNOWAIT))
        follow_wait(thread, info.si_pid, thread->call.arguments[4]);
    ids_fix_signal(thread, &info);
    call_write(thread, address, &info, sizeof info);
}

static void fix_id_at(struct thread *thread, uint64_t address, pid_t outsider)
{
    pid_t id;

    if (call_read(thread, address, &id, sizeof id) && id > 0) {
        id = virtual_as(ids_of(thread), id, outsider);
        call_write(thread, address, &id, sizeof id);
    }
}

static void fix_owner(struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;

    if ((int)arguments[1] == F_GETOWN)
        return_id(thread, TRACER_ID);
    else if ((int)arguments[1] == F_GETOWN_EX)
        fix_id_at(thread, arguments[2] + offsetof(struct f_owner_ex, pid), TRACER_ID);
    else if ((int)arguments[1] == F_GETLK || (int)arguments[1] == F_OFD_GETLK)
        fix_id_at(thread, arguments[2] + offsetof(struct flock, l_pid), TRACER_ID);
}

void ids_succeeded(struct thread *thread)
{
    struct schedule *schedule = &repeat_of(thread)->schedule;
    const uint64_t *arguments = thread->call.arguments;

    switch (thread->call.number) {
    case SYS_wait4:
        if (call_result(thread))
            follow_wait(thread, (pid_t)call_result(thread), arguments[3]);

        __attribute__((fallthrough));
    case SYS_clone:
    case SYS_clone3:
    case SYS_fork:
    case SYS_vfork:
    case SYS_set_tid_address:
    case SYS_setsid:
    case SYS_getppid:
        return_id(thread, TRACER_ID);
        break;
    case SYS_getpgid:
    case SYS_getpgrp:
        return_id(thread, GROUP_ID);
        break;
    case SYS_getsid:
        return_id(thread, SESSION_ID);
        break;
    case SYS_ioctl:
        if ((uint32_t)arguments[1] == TIOCGPGRP)
            fix_id_at(thread, arguments[2], GROUP_ID);
        break;
    case SYS_fcntl:
        fix_owner(thread);
        break;
    case SYS_getsockopt:
        if ((int)arguments[1] == SOL_SOCKET && (int)arguments[2] == SO_PEERCRED)
            fix_id_at(thread, arguments[3] + offsetof(struct ucred, pid), TRACER_ID);
        break;
    case SYS_waitid:
        fix_taken_signal(thread, arguments[2], true);
        break;
    case SYS_rt_sigtimedwait:
        fix_taken_signal(thread, arguments[1], false);
        break;
    case SYS_kill:
    case SYS_tkill:
    case SYS_rt_sigqueueinfo:
    case SYS_pidfd_send_signal:
        schedule_note_signal(schedule, (int)arguments[1]);
        break;
    case SYS_tgkill:
    case SYS_rt_tgsigqueueinfo:
        schedule_note_signal(schedule, (int)arguments[2]);
        break;
    default:
        break;
    }
}
