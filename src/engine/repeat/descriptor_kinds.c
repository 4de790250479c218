#include "engine/repeat/descriptor_kinds.h"

#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>

#include "engine/repeat/call_access.h"
#include "engine/repeat/repeat_state.h"
#include "engine/repeat/timer_descriptor.h"

const char *descriptor_kind_name(enum descriptor_kind kind)
{
    static const char *const names[] = {
        [DESCRIPTOR_OWN_PIPE] = "a pipe", [DESCRIPTOR_OWN_SOCKET] = "a socket pair",
        [DESCRIPTOR_EVENT] = "an event",  [DESCRIPTOR_PIPE] = "a pipe from outside",
        [DESCRIPTOR_SOCKET] = "a socket", [DESCRIPTOR_TERMINAL] = "a terminal or a device",
    };

    return names[kind];
}

// Reading the kernel's own files can block, and writing to /proc/self/mem changes code.
static bool is_kernel_file(const struct thread *thread, int number)
{

    struct statfs system;

    return statfs(call_descriptor_path(thread, number).text, &system) < 0 ||
           system.f_type == PROC_SUPER_MAGIC || system.f_type == SYSFS_MAGIC ||
           system.f_type == TRACEFS_MAGIC || system.f_type == DEBUGFS_MAGIC;
}

static enum descriptor_kind kind_of_device(dev_t device)
{
    enum { MEMORY_DEVICES = 1, DEV_NULL = 3, DEV_ZERO = 5, DEV_FULL = 7, DEV_RANDOM, DEV_URANDOM };

    switch (major(device) == MEMORY_DEVICES ? minor(device) : 0) {
    case DEV_NULL:
    case DEV_ZERO:
    case DEV_FULL:
        return DESCRIPTOR_PLAIN;
    case DEV_RANDOM:
    case DEV_URANDOM:
        return DESCRIPTOR_RANDOM;
    default:
        return DESCRIPTOR_TERMINAL;
    }
}

static struct descriptor examine(const struct thread *thread, int number, const struct stat *status)
{
    const struct file_record *record = files_find(&repeat_of(thread)->files, status);
    uint32_t own = record && record->is_own ? (uint32_t)record->number : 0;

    switch (status->st_mode & S_IFMT) {
    case 0:
        return (struct descriptor){DESCRIPTOR_EVENT,
                                   timer_descriptor_identify(thread->tid, number)};
    case S_IFIFO:
        return (struct descriptor){own ? DESCRIPTOR_OWN_PIPE : DESCRIPTOR_PIPE, own};
    case S_IFSOCK:
        return (struct descriptor){own ? DESCRIPTOR_OWN_SOCKET : DESCRIPTOR_SOCKET, own};
    case S_IFCHR:
        return (struct descriptor){.kind = kind_of_device(status->st_rdev)};
    case S_IFREG:
        return (struct descriptor){.kind = is_kernel_file(thread, number) ? DESCRIPTOR_OTHER
                                                                          : DESCRIPTOR_PLAIN};
    default:
        return (struct descriptor){.kind = DESCRIPTOR_OTHER};
    }
}

static void remember(struct thread *thread, unsigned number, struct descriptor descriptor)
{
    thread->repeat->descriptors[number] = descriptor;
    thread->plain_descriptors[number] = descriptor.kind == DESCRIPTOR_PLAIN;
}

struct descriptor descriptor_describe(struct thread *thread, int number)
{
    bool is_low = (unsigned)number < LOW_DESCRIPTORS;
    struct stat status;

    if (is_low && thread->repeat->descriptors[number].kind != DESCRIPTOR_UNKNOWN)
        return thread->repeat->descriptors[number];
    if (!files_examine(thread, number, &status))
        return (struct descriptor){.kind = DESCRIPTOR_OTHER};

    struct descriptor descriptor = examine(thread, number, &status);

    if (is_low)
        remember(thread, number, descriptor);
    return descriptor;
}

// Any two threads may share their descriptors, so all of them forget.
static void forget(const struct schedule *schedule, uint32_t first, uint32_t last)
{
    ARRAY_FOR_EACH(thread, schedule->threads) {
        for (uint32_t number = first; number <= last && number < LOW_DESCRIPTORS; number++)
            remember(*thread, number, (struct descriptor){0});
    }
}

void descriptor_kinds_entered(const struct thread *thread)
{
    const struct schedule *schedule = &repeat_of(thread)->schedule;
    const struct system_call *call = &thread->call;

    if (call->legacy || call->number == SYS_execve || call->number == SYS_execveat)
        forget(schedule, 0, UINT32_MAX);
    else if (call->number == SYS_close)
        forget(schedule, call->arguments[0], call->arguments[0]);
    else if (call->number == SYS_dup2 || call->number == SYS_dup3)
        forget(schedule, call->arguments[1], call->arguments[1]);
    else if (call->number == SYS_close_range)
        forget(schedule, call->arguments[0], call->arguments[1]);
}
