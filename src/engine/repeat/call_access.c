#include "engine/repeat/call_access.h"

#include <errno.h>
#include <stdio.h>

#include "engine/repeat/repeat_state.h"

// A longer time, of 136 years, is cut to this, so that sums do not overflow.
#define MOST_SECONDS (INT64_C(1) << 32)

static const uint8_t argument_registers[] = {RDI, RSI, RDX, R10, R8, R9};

long call_give(const struct thread *thread, uint64_t address, const void *bytes, size_t size)
{
    return call_write(thread, address, bytes, size) ? 0 : -EFAULT;
}

long call_give_if_asked(const struct thread *thread, uint64_t address, const void *bytes,
                        size_t size)
{
    return address ? call_give(thread, address, bytes, size) : 0;
}

bool call_read_text(const struct thread *thread, uint64_t address, char *text, size_t size)
{
    return memchr(text, '\0',
                  memory_read_some(&thread->process->space->memory, address, text, size));
}

struct descriptor_path call_descriptor_path(const struct thread *thread, int descriptor)
{
    struct descriptor_path path;

    snprintf(path.text, sizeof path.text, "/proc/%d/fd/%d", thread->tid, descriptor);
    return path;
}

void call_replace_argument(struct thread *thread, unsigned index, uint64_t value)
{
    *registers_general(&thread->regs, argument_registers[index]) = value;
    thread->regs_changed = thread->repeat->has_own_arguments = true;
}

void call_restore_arguments(struct thread *thread)
{
    if (!thread->repeat->has_own_arguments)
        return;
    for (unsigned i = 0; i < COUNT_OF(argument_registers); i++)
        call_replace_argument(thread, i, thread->call.arguments[i]);
    thread->repeat->has_own_arguments = false;
}

uint64_t time_from_timespec(struct timespec time)
{
    if (time.tv_sec < 0 || (uint64_t)time.tv_nsec >= SECOND)
        return NEVER;
    return (time.tv_sec < MOST_SECONDS ? time.tv_sec : MOST_SECONDS) * SECOND + time.tv_nsec;
}

uint64_t time_from_timeval(struct timeval time)
{
    if ((uint64_t)time.tv_usec >= SECOND / MICROSECOND)
        return NEVER;
    return time_from_timespec((struct timespec){time.tv_sec, time.tv_usec * (long)MICROSECOND});
}

struct timespec time_to_timespec(uint64_t time)
{
    return (struct timespec){(time_t)(time / SECOND), (long)(time % SECOND)};
}

struct timeval time_to_timeval(uint64_t time)
{
    return (struct timeval){(time_t)(time / SECOND), (long)(time % SECOND / MICROSECOND)};
}
