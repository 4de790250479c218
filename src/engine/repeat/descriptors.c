#include "engine/repeat/descriptors.h"

#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "engine/code/syscall_class.h"
#include "engine/repeat/call_access.h"
#include "engine/repeat/machine.h"
#include "engine/repeat/outside_pipes.h"
#include "engine/repeat/polls.h"
#include "engine/repeat/repeat_state.h"

static void note_outside(const struct thread *thread, enum descriptor_kind kind)
{
    repeat_note_unfixed(repeat_of(thread), "%s", descriptor_kind_name(kind));
}

static void expect_wait(struct thread *thread, int descriptor, enum descriptor_kind kind)
{
    struct wait *wait = &thread->repeat->wait;

    if (descriptor_leads_outside(kind))
        note_outside(thread, kind);
    if (descriptor_may_block(kind) && wait->waker != WAKER_OUTSIDE) {
        wait->waker = descriptor_leads_outside(kind) ? WAKER_OUTSIDE : WAKER_PROGRAM;
        wait->what = descriptor_kind_name(kind);
        wait->descriptor = descriptor;
    }
}

// Output to the outside holds up all threads, so that its timing changes nothing.
static void enter_transfer(struct thread *thread, unsigned argument, bool is_output)
{
    int number = (int)thread->call.arguments[argument];
    struct descriptor descriptor = descriptor_describe(thread, number);
    enum descriptor_kind kind = descriptor.kind;
    struct wait *wait = &thread->repeat->wait;

    wait->reads_random = kind == DESCRIPTOR_RANDOM && !is_output;
    wait->writes_outside = kind == DESCRIPTOR_PIPE && is_output;
    if (descriptor_may_block(kind) && !descriptor_leads_outside(kind)) {
        wait->transfer = descriptor;
        wait->is_output = is_output;
    }
    if (kind == DESCRIPTOR_TERMINAL && is_output)
        note_outside(thread, kind);
    else if (kind != DESCRIPTOR_PIPE || !(is_output || outside_pipes_await_input(thread)))
        expect_wait(thread, number, kind);
    wait->is_quiet = wait->waker == WAKER_NONE;
}

bool descriptors_call_is_plain(struct thread *thread)
{
    long number = thread->call.number;

    if (!syscall_repeats_if_plain(number))
        return false;

    enum descriptor_kind kind = descriptor_describe(thread, (int)thread->call.arguments[0]).kind;

    return kind == DESCRIPTOR_PLAIN ||
           (kind == DESCRIPTOR_PIPE && (number == SYS_write || number == SYS_writev));
}

static void enter_copy(struct thread *thread, unsigned from, unsigned to)
{
    enter_transfer(thread, from, false);
    if (thread->repeat->wait.reads_random)
        repeat_note_unfixed(repeat_of(thread), "random bytes that the kernel copied");
    enter_transfer(thread, to, true);
}

// Notes the polled descriptors that lead outside.
static void enter_poll(struct thread *thread)
{
    poll_list polled = polls_list(thread);

    ARRAY_FOR_EACH(entry, polled) {
        enum descriptor_kind kind = descriptor_describe(thread, entry->fd).kind;
        bool is_fixed = kind == DESCRIPTOR_PIPE && !(entry->events & POLLIN) &&
                        (!(entry->events & POLLOUT) || outside_pipes_await_room(thread, entry->fd));

        if (entry->events && descriptor_leads_outside(kind) && !is_fixed)
            expect_wait(thread, entry->fd, kind);
    }
    ARRAY_FINISH(polled);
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
        enter_poll(thread);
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
    char name[32] = "";

    return readlink(call_descriptor_path(thread, descriptor).text, name, sizeof name - 1) > 0 &&
           !strcmp(name, "anon_inode:[signalfd]");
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
    enum descriptor_kind kind = descriptor_describe(thread, (int)thread->call.arguments[2]).kind;

    if (descriptor_leads_outside(kind)) {
        note_outside(thread, kind);
        repeat_of(thread)->files.polls_outside = true;
    }
}

// Three requests only set a flag of the descriptor's own.
static void follow_ioctl(struct thread *thread)
{
    uint32_t request = thread->call.arguments[1];

    if (request == FIONBIO || request == FIOCLEX || request == FIONCLEX)
        return;

    enum descriptor_kind kind = descriptor_describe(thread, (int)thread->call.arguments[0]).kind;

    if (descriptor_leads_outside(kind))
        note_outside(thread, kind);
}

// The kernel keeps these timeouts in real time, and puts real ids in credentials.
static void follow_socket_option(const struct thread *thread)
{
    int level = (int)thread->call.arguments[1], option = (int)thread->call.arguments[2];

    if (level == SOL_SOCKET && (option == SO_RCVTIMEO || option == SO_SNDTIMEO))
        repeat_note_unfixed(repeat_of(thread), "the timeout of a socket");
    else if (level == SOL_SOCKET &&
             (option == SO_PASSCRED || option == SO_TIMESTAMP || option == SO_TIMESTAMPNS))
        repeat_note_unfixed(repeat_of(thread), "the sender or the time of a socket's messages");
}

void descriptors_succeeded(struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    const struct wait *wait = &thread->repeat->wait;
    long number = thread->call.number;

    if (wait->reads_random)
        replace_random_bytes(thread);
    else if (wait->transfer.kind == DESCRIPTOR_EVENT && !wait->is_output)
        fix_signals_read(thread);
    else if (number == SYS_pipe || number == SYS_pipe2)
        adopt_pair(thread, arguments[0]);
    else if (number == SYS_socketpair)
        adopt_pair(thread, arguments[3]);
    else if (number == SYS_epoll_ctl && arguments[1] == EPOLL_CTL_ADD)
        follow_epoll_addition(thread);
    else if (number == SYS_connect || number == SYS_bind || number == SYS_listen)
        note_outside(thread, DESCRIPTOR_SOCKET);
    else if (number == SYS_setsockopt)
        follow_socket_option(thread);
    else if (number == SYS_ioctl)
        follow_ioctl(thread);
}
