#include "engine/repeat/timer_descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "target/procfs.h"

// Sets errno on failure.
static int borrow(pid_t pid, int descriptor)
{
    int process = (int)syscall(SYS_pidfd_open, pid, 0);

    if (process < 0)
        return -1;

    int copy = (int)syscall(SYS_pidfd_getfd, process, descriptor, 0), error = errno;

    close(process);
    errno = error;
    return copy;
}

bool timer_descriptor_is_possible(const struct thread *thread)
{
    return borrow(thread->process->record->pid, -1) < 0 && errno == EBADF;
}

int timer_descriptor_identify(pid_t tid, int descriptor)
{
    static const char key[] = "eventfd-id:";
    char name[32], text[256] = "";

    snprintf(name, sizeof name, "fdinfo/%d", descriptor);

    int file = procfs_open(tid, name, O_RDONLY);
    if (file < 0)
        return -1;

    const char *field = read(file, text, sizeof text - 1) > 0 ? strstr(text, key) : NULL;
    close(file);
    return field ? (int)strtol(field + strlen(key), NULL, 10) : -1;
}

bool timer_descriptor_add(const struct timer *timer, uint64_t expirations)
{
    if (timer_descriptor_identify(timer->pid, timer->descriptor) != timer->number)
        return false;

    struct pollfd copy = {borrow(timer->pid, timer->descriptor), POLLIN, 0};

    if (copy.fd < 0)
        return false;
    if (expirations)
        eventfd_write(copy.fd, expirations);
    else if (poll(&copy, 1, 0) == 1)
        eventfd_read(copy.fd, &expirations);
    close(copy.fd);
    return true;
}
