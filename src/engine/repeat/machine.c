#include "engine/repeat/machine.h"

#include <errno.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include "engine/repeat/call_access.h"
#include "engine/repeat/repeat_state.h"
#include "util/random.h"

// These are newer than some kernel headers.
enum { GET_AUXILIARY_VECTOR = 0x41555856, CACHESTAT = 451 };

// A hard limit is only ever lowered.
static void fix_limit(pid_t pid, int resource, rlim_t soft, rlim_t hard)
{
    struct rlimit limit;

    if (prlimit(pid, resource, NULL, &limit) < 0)
        return;
    limit.rlim_max = hard < limit.rlim_max ? hard : limit.rlim_max;
    limit.rlim_cur = soft < limit.rlim_max ? soft : limit.rlim_max;
    prlimit(pid, resource, &limit, NULL);
}

void machine_fix_limits(pid_t pid)
{
    fix_limit(pid, RLIMIT_STACK, 8 << 20, RLIM_INFINITY);
    fix_limit(pid, RLIMIT_NOFILE, 1024, 4096);
}

size_t machine_fill_random(const struct thread *thread, uint64_t address, size_t size)
{
    uint64_t words[PAGE_BYTES / sizeof(uint64_t)];
    size_t done = 0;

    while (done < size) {
        size_t part = size - done < sizeof words ? size - done : sizeof words;

        for (size_t i = 0; i * sizeof *words < part; i++)
            words[i] = random_next(&thread->process->run->random_state);
        if (!call_write(thread, address + done, words, part))
            break;
        done += part;
    }
    return done;
}

static long answer_random(struct thread *thread)
{
    enum { MOST_BYTES = 32 << 20 };
    const uint64_t *arguments = thread->call.arguments;
    size_t size = machine_fill_random(thread, arguments[0],
                                      arguments[1] < MOST_BYTES ? arguments[1] : MOST_BYTES);

    return size || !arguments[1] ? (long)size : -EFAULT;
}

static long answer_affinity(struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments, mask = (1 << VIRTUAL_CPUS) - 1;

    if ((uint32_t)arguments[1] < sizeof mask || arguments[1] % sizeof mask)
        return -EINVAL;
    return call_give(thread, arguments[2], &mask, sizeof mask) ? -EFAULT : (long)sizeof mask;
}

static long answer_system_info(struct thread *thread)
{
    struct sysinfo info;

    memset(&info, 0, sizeof info); // with its padding
    info.uptime = (long)(thread_virtual_time(thread) / SECOND);
    info.totalram = VIRTUAL_MEMORY_BYTES;
    info.freeram = VIRTUAL_MEMORY_BYTES / 2;
    info.procs = info.mem_unit = 1;
    return call_give(thread, thread->call.arguments[0], &info, sizeof info);
}

bool machine_answer(struct thread *thread, long *result)
{
    static const struct utsname names = {"Linux",  "localhost", "5.10.0",
                                         "#1 SMP", "x86_64",    "(none)"};
    const uint64_t *arguments = thread->call.arguments;
    const unsigned zero = 0;

    *result = 0;
    switch (thread->call.number) {
    case SYS_getrandom:
        *result = answer_random(thread);
        return true;
    case SYS_sched_getaffinity:
        *result = answer_affinity(thread);
        return true;
    case SYS_sched_setaffinity:
        return true;
    case SYS_sched_yield:
        schedule_yield(thread);
        return true;
    case SYS_getcpu:
        call_give_if_asked(thread, arguments[1], &zero, sizeof zero);
        *result = call_give_if_asked(thread, arguments[0], &zero, sizeof zero);
        return true;
    case SYS_sysinfo:
        *result = answer_system_info(thread);
        return true;
    case SYS_uname:
        *result = call_give(thread, arguments[0], &names, sizeof names);
        return true;
    case SYS_prctl: // the kernel's copy of the auxiliary vector would lead to its own vDSO
        *result = -EINVAL;
        return (uint32_t)arguments[0] == GET_AUXILIARY_VECTOR;
    case SYS_io_uring_setup: // whose work goes on behind our back; programs do without it
        *result = -ENOSYS;
        return true;
    default:
        return false;
    }
}

void machine_succeeded(struct thread *thread)
{
    static const struct {
        long number;
        const char *what;
    } unfixable[] = {
        {SYS_adjtimex, "adjtimex"},         {SYS_clock_adjtime, "adjtimex"},
        {SYS_fanotify_init, "fanotify"},    {SYS_inotify_add_watch, "inotify"},
        {SYS_io_setup, "asynchronous I/O"}, {SYS_mincore, "mincore"},
        {SYS_msgget, "System V IPC"},       {SYS_semget, "System V IPC"},
        {SYS_shmget, "System V IPC"},       {SYS_perf_event_open, "perf_event_open"},
        {SYS_userfaultfd, "userfaultfd"},   {SYS_getdents, "the old getdents"},
        {SYS_syslog, "the kernel's log"},   {SYS_name_to_handle_at, "file handles"},
        {CACHESTAT, "cachestat"},
    };

    for (size_t i = 0; i < COUNT_OF(unfixable); i++) {
        if (unfixable[i].number == thread->call.number)
            repeat_note_unfixed(repeat_of(thread), "%s", unfixable[i].what);
    }
}
