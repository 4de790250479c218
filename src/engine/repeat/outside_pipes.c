#include "engine/repeat/outside_pipes.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "engine/repeat/call_access.h"
#include "engine/repeat/repeat_state.h"
#include "util/own_signals.h"

// A pipe that nobody reads can always come to hold this much.
enum { PIPE_PORTION = 16384 };
#define PATIENCE (2 * SECOND)

// Waits for `events` or a hang-up; or, unless `wanted` is 0, until the pipe holds that many bytes.
static bool await_pipe(struct thread *thread, int descriptor, short events, size_t wanted)
{
    bool *has_given_up = &repeat_of(thread)->files.has_given_up_on_pipes, is_ready = false;

    if (*has_given_up)
        return false;

    int flags = (events & POLLOUT ? O_WRONLY : O_RDONLY) | O_NONBLOCK | O_CLOEXEC;
    struct pollfd pipe = {.fd = open(call_descriptor_path(thread, descriptor).text, flags),
                          .events = events};
    uint64_t until = clock_now() + PATIENCE;

    for (int held = 0, before = 0;
         pipe.fd >= 0 && !is_ready && clock_now() < until && !own_signals_interrupted();
         before = held) {
        is_ready = (wanted && ioctl(pipe.fd, FIONREAD, &held) == 0 && (size_t)held >= wanted) ||
                   poll(&pipe, 1, 1) == 1;
        if (held > before)
            until = clock_now() + PATIENCE;
    }
    if (pipe.fd >= 0)
        close(pipe.fd);
    *has_given_up = !is_ready;
    return is_ready;
}

bool outside_pipes_await_input(struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    size_t wanted = arguments[2] < PIPE_PORTION ? arguments[2] : PIPE_PORTION;

    if (thread->call.number != SYS_read || repeat_of(thread)->files.has_given_up_on_pipes)
        return false;
    call_replace_argument(thread, 2, wanted);
    return !wanted || await_pipe(thread, (int)arguments[0], 0, wanted);
}

bool outside_pipes_await_room(struct thread *thread, int descriptor)
{
    return await_pipe(thread, descriptor, POLLOUT, 0);
}

// 0 for the calls that may well write less than they are asked to.
static uint64_t size_of_output(const struct thread *thread)
{
    const uint64_t *arguments = thread->call.arguments;
    uint64_t size = thread->call.number == SYS_write ? arguments[2] : 0;
    struct iovec part;

    for (size_t i = 0; thread->call.number == SYS_writev && i < arguments[2] &&
                       call_read(thread, arguments[1] + i * sizeof part, &part, sizeof part);
         i++)
        size += part.iov_len;
    return size;
}

void outside_pipes_check_output(struct thread *thread)
{
    long result = call_result(thread);

    if (result == -EPIPE || result == -EAGAIN ||
        (result >= 0 && (uint64_t)result < size_of_output(thread)))
        repeat_note_unfixed(repeat_of(thread), "the reader of a pipe to the outside");
}
