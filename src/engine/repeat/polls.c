#include "engine/repeat/polls.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <sys/select.h>
#include <sys/syscall.h>

#include "engine/repeat/call_access.h"
#include "target/procfs.h"

bool polls_is_poll(long call_number)
{
    return call_number == SYS_poll || call_number == SYS_ppoll || call_number == SYS_select ||
           call_number == SYS_pselect6 || call_number == SYS_epoll_wait ||
           call_number == SYS_epoll_pwait || call_number == SYS_epoll_pwait2;
}

static void list_poll(const struct thread *thread, poll_list *list)
{
    const uint64_t *arguments = thread->call.arguments;
    struct pollfd entry;

    for (uint32_t i = 0; i < (uint32_t)arguments[1] &&
                         call_read(thread, arguments[0] + i * sizeof entry, &entry, sizeof entry);
         i++)
        ARRAY_PUSH(*list, entry);
}

static void list_select(const struct thread *thread, poll_list *list)
{
    static const short events[] = {POLLIN, POLLOUT, POLLPRI};
    const uint64_t *arguments = thread->call.arguments;
    int count = (int)arguments[0] < FD_SETSIZE ? (int)arguments[0] : FD_SETSIZE;

    for (size_t set = 0; set < COUNT_OF(events) && count > 0; set++) {
        fd_set members = {0};

        call_read(thread, arguments[1 + set], &members, (count + CHAR_BIT - 1) / CHAR_BIT);
        for (int descriptor = 0; descriptor < count; descriptor++) {
            if (FD_ISSET(descriptor, &members))
                ARRAY_PUSH(*list, (struct pollfd){.fd = descriptor, .events = events[set]});
        }
    }
}

// /proc has a line "tfd: 5 events: 19 ..." for each member, with poll's bits in hexadecimal.
static void list_epoll(const struct thread *thread, poll_list *list)
{
    char name[32], line[256], *rest;

    snprintf(name, sizeof name, "fdinfo/%d", (int)thread->call.arguments[0]);

    FILE *info = fdopen(procfs_open(thread->tid, name, O_RDONLY), "r");

    while (info && fgets(line, sizeof line, info)) {
        if (strncmp(line, "tfd:", strlen("tfd:")) != 0)
            continue;

        int descriptor = (int)strtol(line + strlen("tfd:"), &rest, 10);
        short events = (short)strtoul(rest + strlen(" events:"), NULL, 16);

        ARRAY_PUSH(*list, (struct pollfd){.fd = descriptor, .events = events});
    }
    if (info)
        fclose(info);
}

poll_list polls_list(const struct thread *thread)
{
    long number = thread->call.number;
    poll_list list = {0};

    if (number == SYS_poll || number == SYS_ppoll)
        list_poll(thread, &list);
    else if (number == SYS_select || number == SYS_pselect6)
        list_select(thread, &list);
    else
        list_epoll(thread, &list);
    return list;
}
