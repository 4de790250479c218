#include "engine/repeat/repeat.h"

#include <stdarg.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "engine/cache/runtime/budget_transfer.h"
#include "engine/code/syscall_class.h"
#include "engine/cpu/first_stack.h"
#include "engine/repeat/call_access.h"
#include "engine/repeat/clocks.h"
#include "engine/repeat/descriptors.h"
#include "engine/repeat/futexes.h"
#include "engine/repeat/machine.h"
#include "engine/repeat/outside_pipes.h"
#include "engine/repeat/placement.h"
#include "engine/repeat/repeat_state.h"
#include "engine/repeat/system_files.h"
#include "engine/repeat/vdso.h"
#include "symbols/generated/generated_names.h"
#include "target/aslr.h"

// So that a loop of system calls, each of which stops, does not take long to use up a turn.
#define CALL_COST MICROSECOND
enum { STOPS_PER_CALL = 3 }; // in the cache, at its entry and at its exit

struct repeat *repeat_create(struct run *run, pid_t first, struct repeat_options options)
{
    struct repeat *repeat = xcalloc(1, sizeof *repeat);

    repeat->run = run;
    repeat->options = options;
    run->random_state = options.seed;
    schedule_init(&repeat->schedule, first, ~options.seed);
    ids_init(&repeat->ids);
    files_init(&repeat->files);
    machine_fix_limits(first);
    prctl(PR_SET_TIMERSLACK, MICROSECOND); // we often sleep for just a few of those
    return repeat;
}

void repeat_destroy(struct repeat *repeat)
{
    if (!repeat)
        return;
    schedule_finish(&repeat->schedule);
    ids_finish(&repeat->ids);
    timers_finish(&repeat->timers);
    files_finish(&repeat->files);
    ARRAY_FOR_EACH(what, repeat->unfixed)
        free(*what);
    ARRAY_FINISH(repeat->unfixed);
    free(repeat);
}

void repeat_note_unfixed(struct repeat *repeat, const char *format, ...)
{
    enum { MOST_NOTES = 1000 };
    va_list arguments;

    va_start(arguments, format);
    char *what = xvasprintf(format, arguments);
    va_end(arguments);

    bool is_wanted = repeat->unfixed.count < MOST_NOTES;
    ARRAY_FOR_EACH(known, repeat->unfixed)
        is_wanted &= strcmp(*known, what) != 0;
    if (is_wanted)
        ARRAY_PUSH(repeat->unfixed, what);
    else
        free(what);
}

size_t repeat_unfixed(const struct repeat *repeat, char *const **list)
{
    *list = repeat ? repeat->unfixed.items : NULL;
    return repeat ? repeat->unfixed.count : 0;
}

// One that is being let go is on its own, and its memory may be beyond us.
static bool is_managed(const struct thread *thread)
{
    return thread->repeat && !thread->process->leaving;
}

// A runtime names its perf map by the id that it sees.
static void tell_names_of_id(const struct process *process)
{
    if (process->space->names && process->space->users == 1)
        generated_names_set_virtual_pid(
            process->space->names,
            ids_to_virtual(&process->run->repeat->ids, process->record->pid));
}

void repeat_thread_born(struct thread *thread, struct thread *parent)
{
    if (!repeat_of(thread))
        return;
    thread->repeat = xcalloc(1, sizeof *thread->repeat);
    schedule_add(thread);
    ids_add(thread, parent);
    if (parent)
        thread->repeat->pinned_at = parent->repeat->pinned_at; // as its affinity is inherited
    if (parent && is_managed(thread)) {
        placement_inherit(thread->process->space, parent->process->space);
        tell_names_of_id(thread->process);
    }
    if (parent && parent->call.clone_flags & CLONE_VFORK)
        parent->repeat->wait.waker = WAKER_VFORK_CHILD;
}

void repeat_enter_image(struct thread *thread)
{
    struct repeat *repeat = repeat_of(thread);

    if (aslr_applies_to(thread->tid))
        repeat_note_unfixed(repeat, "the addresses of %s", thread->process->record->path);
    bool has_vdso = vdso_supply(thread);

    if (!has_vdso)
        repeat_note_unfixed(repeat, "the clocks of %s", thread->process->record->path);
    placement_begin(thread->process->space);
    machine_fill_random(thread, first_stack_rewrite(thread, has_vdso ? VDSO_ADDRESS : 0),
                        FIRST_RANDOM_BYTES);
    timers_follow_exec(thread);
    tell_names_of_id(thread->process);
    sleep_probe_finish(&thread->repeat->turn.probe); // its id may have changed
}

void repeat_thread_exiting(struct thread *thread)
{
    if (!is_managed(thread))
        return;
    futexes_hand_over_robust(thread);
    races_thread_exiting(thread);
    schedule_note_exit(thread);
}

void repeat_let_go(struct thread *thread)
{

    if (thread->repeat && thread->process->space->users == 1)
        vdso_use_real_time(thread);
}

void repeat_thread_detaching(struct thread *thread)
{
    if (thread->repeat)
        one_cpu_release(thread);
}

void repeat_thread_gone(struct thread *thread)
{
    if (!thread->repeat)
        return;
    timers_forget(thread);
    schedule_remove(thread);
    if (!repeat_of(thread)->schedule.threads.count)
        one_cpu_end(thread->process->run);
    free(thread->repeat);
    thread->repeat = NULL;
}

bool repeat_admit(struct thread *thread)
{
    if (!is_managed(thread))
        return true;
    if (thread->repeat->id_address)
        ids_greet(thread);
    if (!schedule_admit(thread))
        return false;
    one_cpu_note_stops(thread, budget_is_low(thread)); // it is then stepped
    one_cpu_place(thread);
    return true;
}

// The cache makes some calls without telling us, so those must change nothing here.
static bool needs_attention(const struct thread *thread)
{
    return thread->repeat && thread->process->space && !thread->call.legacy &&
           !syscall_always_repeats(thread->call.number);
}

// The usual ones among the calls that need the time seldom, and then ask for it themselves.
static bool is_timeless(long number)
{
    switch (number) {
    case SYS_read:
    case SYS_write:
    case SYS_close:
    case SYS_open:
    case SYS_openat:
    case SYS_stat:
    case SYS_lstat:
    case SYS_fstat:
    case SYS_newfstatat:
    case SYS_statx:
    case SYS_fstatfs:
    case SYS_getdents64:
    case SYS_access:
    case SYS_readlink:
    case SYS_fcntl:
    case SYS_ioctl:
    case SYS_dup2:
    case SYS_getpid:
    case SYS_gettid:
    case SYS_getrandom:
    case SYS_mmap:
    case SYS_munmap:
    case SYS_mremap:
    case SYS_mprotect:
    case SYS_madvise:
    case SYS_rt_sigaction:
    case SYS_rt_sigprocmask:
        return true;
    default:
        return false;
    }
}

bool repeat_answer_call(struct thread *thread, long *result)
{
    if (thread->repeat && thread->call.legacy)
        repeat_note_unfixed(repeat_of(thread), "system calls made with int 0x80");
    if (!needs_attention(thread) || descriptors_call_is_plain(thread))
        return false;
    if (is_managed(thread))
        races_before_call(thread);
    if (!is_timeless(thread->call.number))
        schedule_update_time(thread);
    return clocks_answer(thread, result) || timers_answer(thread, result) ||
           ids_answer(thread, result) || machine_answer(thread, result) ||
           system_files_answer(thread, result);
}

void repeat_call_entered(struct thread *thread)
{
    if (!thread->repeat)
        return;
    one_cpu_note_stops(thread, STOPS_PER_CALL);
    waits_begin(thread);
    descriptor_kinds_entered(thread);
    thread->repeat->is_in_plain_call = false;
    if (!needs_attention(thread) || !is_managed(thread))
        return;
    if (descriptors_call_is_plain(thread)) {
        thread->repeat->is_in_plain_call = true;
        descriptors_entered(thread);
        return;
    }
    schedule_charge(thread, CALL_COST);
    ids_entered(thread);
    files_entered(thread);
    system_files_entered(thread);
    placement_entered(thread);
    descriptors_entered(thread);
    races_entered(thread);
    futexes_entered(thread);
    waits_entered(thread);
}

void repeat_call_returned(struct thread *thread)
{
    if (thread->repeat && thread->call.number < 0) // an exec has replaced the registers
        thread->repeat->has_own_arguments = false;
    if (!needs_attention(thread))
        return;
    call_restore_arguments(thread);
    waits_returned(thread);
    if (!is_managed(thread))
        return;
    if (thread->repeat->wait.writes_outside)
        outside_pipes_check_output(thread);
    if (thread->repeat->is_in_plain_call)
        return;
    races_returned(thread);
    futexes_returned(thread);
    if (call_result(thread) >= 0) {
        ids_succeeded(thread);
        files_succeeded(thread);
        placement_succeeded(thread);
        descriptors_succeeded(thread);
        system_files_succeeded(thread);
        machine_succeeded(thread);
    }
    schedule_note_return(thread);
}

void repeat_signal(struct thread *thread, siginfo_t *info)
{
    if (is_managed(thread) && ids_fix_signal(thread, info))
        tracee_set_signal(thread->tid, info);
}
