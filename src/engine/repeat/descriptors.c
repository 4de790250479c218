#include "engine/repeat/descriptors.h"

#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>
#include <unistd.h>

#include "engine/repeat/call_access.h"
#include "engine/repeat/machine.h"
#include "engine/repeat/repeat_state.h"
#include "target/procfs.h"
#include "util/own_signals.h"

enum descriptor_kind {
    DESCRIPTOR_FILE, // or a device like /dev/null, or none at all
    DESCRIPTOR_RANDOM,
    DESCRIPTOR_OWN,   // a pipe or a socket pair within the program
    DESCRIPTOR_EVENT, // an eventfd, a signalfd and the like
    DESCRIPTOR_PIPE,  // this and the rest lead out of the program
    DESCRIPTOR_SOCKET,
    DESCRIPTOR_TERMINAL,
};

static const char *const kind_names[] = {
    [DESCRIPTOR_OWN] = "a pipe or a socket pair",     [DESCRIPTOR_EVENT] = "an event",
    [DESCRIPTOR_PIPE] = "a pipe from outside",        [DESCRIPTOR_SOCKET] = "a socket",
    [DESCRIPTOR_TERMINAL] = "a terminal or a device",
};

// A pipe that nobody reads can always come to hold this much.
enum { PIPE_PORTION = 16384 };
#define INPUT_PATIENCE (2 * SECOND)

static enum descriptor_kind kind_of(const struct thread *thread, int descriptor)
{
    enum { MEMORY_DEVICES = 1, RANDOM = 8, URANDOM = 9 };
    struct stat status;

    if (!files_examine(thread, descriptor, &status))
        return DESCRIPTOR_FILE;

    const struct file_record *record = files_find(&repeat_of(thread)->files, &status);

    switch (status.st_mode & S_IFMT) {
    case 0:
        return DESCRIPTOR_EVENT;
    case S_IFIFO:
        return record && record->is_own ? DESCRIPTOR_OWN : DESCRIPTOR_PIPE;
    case S_IFSOCK:
        return record && record->is_own ? DESCRIPTOR_OWN : DESCRIPTOR_SOCKET;
    case S_IFCHR:
        if (major(status.st_rdev) != MEMORY_DEVICES)
            return DESCRIPTOR_TERMINAL;
        return minor(status.st_rdev) == RANDOM || minor(status.st_rdev) == URANDOM
                   ? DESCRIPTOR_RANDOM
                   : DESCRIPTOR_FILE;
    default:
        return DESCRIPTOR_FILE;
    }
}

// Waits until a read from an outside pipe gives the same however its writer is timed: until the
// bytes are there, or never will be. False if the writer takes too long, as one that awaits a reply
// does.
static bool await_input(const struct thread *thread, int descriptor, size_t wanted)
{
    char name[32];

    snprintf(name, sizeof name, "fd/%d", descriptor);

    struct pollfd pipe = {.fd = procfs_open(thread->tid, name, O_RDONLY | O_NONBLOCK)};
    uint64_t until = clock_now() + INPUT_PATIENCE;
    bool is_there = false;

    for (int held = 0, before = 0;
         pipe.fd >= 0 && clock_now() < until && !own_signals_interrupted(); before = held) {
        is_there = (ioctl(pipe.fd, FIONREAD, &held) == 0 && (size_t)held >= wanted) ||
                   poll(&pipe, 1, 1) == 1;
        if (is_there)
            break;
        if (held > before)
            until = clock_now() + INPUT_PATIENCE;
    }
    if (pipe.fd >= 0)
        close(pipe.fd);
    return is_there;
}

static bool fix_pipe_read(struct thread *thread)
{
    struct file_table *files = &repeat_of(thread)->files;
    const uint64_t *arguments = thread->call.arguments;
    size_t wanted = arguments[2] < PIPE_PORTION ? arguments[2] : PIPE_PORTION;

    if (thread->call.number != SYS_read || files->has_given_up_on_input)
        return false;
    call_replace_argument(thread, 2, wanted);
    files->has_given_up_on_input = !await_input(thread, (int)arguments[0], wanted);
    return !files->has_given_up_on_input;
}

static void expect_wait(struct thread *thread, int descriptor, enum descriptor_kind kind)
{
    struct wait *wait = &thread->repeat->wait;

    if (kind >= DESCRIPTOR_PIPE)
        repeat_note_unfixed(repeat_of(thread), "%s", kind_names[kind]);
    if (kind >= DESCRIPTOR_OWN && wait->waker != WAKER_OUTSIDE) {
        wait->waker = kind >= DESCRIPTOR_PIPE ? WAKER_OUTSIDE : WAKER_PROGRAM;
        wait->what = kind_names[kind];
        wait->descriptor = descriptor;
    }
}

// Output to the outside holds up all threads, so that its timing changes nothing.
static void enter_transfer(struct thread *thread, unsigned argument, bool is_output)
{
    int descriptor = (int)thread->call.arguments[argument];
    enum descriptor_kind kind = kind_of(thread, descriptor);
    struct wait *wait = &thread->repeat->wait;

    wait->reads_random = kind == DESCRIPTOR_RANDOM && !is_output;
    wait->reads_event = kind == DESCRIPTOR_EVENT && !is_output;
    if (kind == DESCRIPTOR_TERMINAL && is_output)
        repeat_note_unfixed(repeat_of(thread), "%s", kind_names[kind]);
    else if (kind != DESCRIPTOR_PIPE || !(is_output || fix_pipe_read(thread)))
        expect_wait(thread, descriptor, kind);
    wait->is_quiet = wait->waker == WAKER_NONE;
}

static void enter_copy(struct thread *thread, unsigned from, unsigned to)
{
    enter_transfer(thread, from, false);
    if (thread->repeat->wait.reads_random)
        repeat_note_unfixed(repeat_of(thread), "random bytes that the kernel copied");
    enter_transfer(thread, to, true);
}

// A pipe to the outside is ready for output, unless its reader is slow.
static void watch(struct thread *thread, int descriptor, bool for_input)
{
    enum descriptor_kind kind = kind_of(thread, descriptor);

    if (kind > DESCRIPTOR_PIPE || (kind == DESCRIPTOR_PIPE && for_input))
        expect_wait(thread, descriptor, kind);
}

static void enter_poll(struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    struct pollfd entry;

    for (uint32_t i = 0; i < (uint32_t)arguments[1] &&
                         call_read(thread, arguments[0] + i * sizeof entry, &entry, sizeof entry);
         i++) {
        if (entry.events)
            watch(thread, entry.fd, entry.events & POLLIN);
    }
}

static void enter_select(struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    int count = (int)arguments[0] < FD_SETSIZE ? (int)arguments[0] : FD_SETSIZE;

    for (unsigned set = 1; set <= 3 && count > 0; set++) {
        fd_set members = {0};

        call_read(thread, arguments[set], &members, (count + CHAR_BIT - 1) / CHAR_BIT);
        for (int descriptor = 0; descriptor < count; descriptor++) {
            if (FD_ISSET(descriptor, &members))
                watch(thread, descriptor, set == 1);
        }
    }
}

// With no descriptors, it is a sleep, or waits for a signal.
static void expect_poll(struct thread *thread, enum waker waker)
{
    thread->repeat->wait.waker = waker;
    thread->repeat->wait.what =
        waker == WAKER_ANYONE ? "a signal" : "any of the descriptors that it polls";
    thread->repeat->wait.is_quiet = true;
}

void descriptors_entered(struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;

    switch (thread->call.number) {
    case SYS_read:
    case SYS_readv:
    case SYS_pread64:
    case SYS_preadv:
    case SYS_preadv2:
    case SYS_recvfrom:
    case SYS_recvmsg:
    case SYS_recvmmsg:
    case SYS_accept:
    case SYS_accept4:
        enter_transfer(thread, 0, false);
        break;
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
    case SYS_pwritev:
    case SYS_pwritev2:
    case SYS_sendto:
    case SYS_sendmsg:
    case SYS_sendmmsg:
    case SYS_vmsplice:
        enter_transfer(thread, 0, true);
        break;
    case SYS_sendfile:
        enter_copy(thread, 1, 0);
        break;
    case SYS_tee:
        enter_copy(thread, 0, 1);
        break;
    case SYS_splice:
        enter_copy(thread, 0, 2);
        break;
    case SYS_connect: // which is named if it succeeds: C libraries try daemons that are not there
        thread->repeat->wait.waker = WAKER_OUTSIDE;
        break;
    case SYS_poll:
    case SYS_ppoll:
        expect_poll(thread, arguments[1] ? WAKER_PROGRAM : WAKER_ANYONE);
        enter_poll(thread);
        break;
    case SYS_select:
    case SYS_pselect6:
        expect_poll(thread, arguments[0] ? WAKER_PROGRAM : WAKER_ANYONE);
        enter_select(thread);
        break;
    case SYS_epoll_wait:
    case SYS_epoll_pwait:
    case SYS_epoll_pwait2:
        expect_poll(thread, repeat_of(thread)->files.polls_outside ? WAKER_OUTSIDE : WAKER_PROGRAM);
        break;
    default:
        break;
    }
}

static void replace_random_bytes(struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    size_t left = call_result(thread);
    struct iovec part;

    if (thread->call.number == SYS_read || thread->call.number == SYS_pread64) {
        machine_fill_random(thread, arguments[1], left);
        return;
    }
    for (size_t i = 0; left && i < arguments[2] &&
                       call_read(thread, arguments[1] + i * sizeof part, &part, sizeof part);
         i++)
        left -= machine_fill_random(thread, (uintptr_t)part.iov_base,
                                    part.iov_len < left ? part.iov_len : left);
}

static bool is_signalfd(const struct thread *thread, int descriptor)
{
    char way[48], name[32] = "";

    snprintf(way, sizeof way, "/proc/%d/fd/%d", thread->tid, descriptor);
    return readlink(way, name, sizeof name - 1) > 0 && !strcmp(name, "anon_inode:[signalfd]");
}

static void fix_signals_read(struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    struct signalfd_siginfo taken;

    if (thread->call.number != SYS_read || call_result(thread) % sizeof taken ||
        !is_signalfd(thread, (int)arguments[0]))
        return;
    for (uint64_t at = arguments[1];
         at < arguments[1] + call_result(thread) && call_read(thread, at, &taken, sizeof taken);
         at += sizeof taken) {
        siginfo_t info = {.si_signo = (int)taken.ssi_signo, .si_code = taken.ssi_code};

        info.si_pid = (pid_t)taken.ssi_pid;
        ids_fix_signal(thread, &info);
        taken.ssi_code = info.si_code;
        taken.ssi_pid = info.si_code == SI_TIMER ? 0 : info.si_pid;
        taken.ssi_utime = taken.ssi_stime = 0;
        if (info.si_code == SI_TIMER) {
            taken.ssi_tid = info.si_timerid;
            taken.ssi_overrun = info.si_overrun;
            taken.ssi_int = info.si_value.sival_int;
            taken.ssi_ptr = (uintptr_t)info.si_value.sival_ptr;
        }
        call_write(thread, at, &taken, sizeof taken);
    }
}

static void adopt_pair(struct thread *thread, uint64_t address)
{
    int ends[2] = {-1, -1};
    struct stat status;

    call_read(thread, address, ends, sizeof ends);
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        if (files_examine(thread, ends[i], &status))
            files_renew(&repeat_of(thread)->files, &status)->is_own = true;
    }
}

static void follow_epoll_addition(struct thread *thread)
{
    enum descriptor_kind kind = kind_of(thread, (int)thread->call.arguments[2]);

    if (kind >= DESCRIPTOR_PIPE) {
        repeat_note_unfixed(repeat_of(thread), "%s", kind_names[kind]);
        repeat_of(thread)->files.polls_outside = true;
    }
}

void descriptors_succeeded(struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    long number = thread->call.number;

    if (thread->repeat->wait.reads_random)
        replace_random_bytes(thread);
    else if (thread->repeat->wait.reads_event)
        fix_signals_read(thread);
    else if (number == SYS_pipe || number == SYS_pipe2)
        adopt_pair(thread, arguments[0]);
    else if (number == SYS_socketpair)
        adopt_pair(thread, arguments[3]);
    else if (number == SYS_epoll_ctl && arguments[1] == EPOLL_CTL_ADD)
        follow_epoll_addition(thread);
    else if (number == SYS_connect)
        repeat_note_unfixed(repeat_of(thread), "%s", kind_names[DESCRIPTOR_SOCKET]);
    else if (number == SYS_ioctl && kind_of(thread, (int)arguments[0]) == DESCRIPTOR_TERMINAL)
        repeat_note_unfixed(repeat_of(thread), "%s", kind_names[DESCRIPTOR_TERMINAL]);
}
