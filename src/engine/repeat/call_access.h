// The arguments and the memory of a thread's current system call.
#pragma once

#include "engine/task/task.h"

// Both fail for the address 0, as for any other that is not mapped.
static inline bool call_read(const struct thread *thread, uint64_t address, void *bytes,
                             size_t size)
{
    return memory_read(&thread->process->space->memory, address, bytes, size);
}

static inline bool call_write(const struct thread *thread, uint64_t address, const void *bytes,
                              size_t size)
{
    return memory_write(&thread->process->space->memory, address, bytes, size);
}

// Stores a result, and returns what the call then does: 0 or -EFAULT.
long call_give(const struct thread *thread, uint64_t address, const void *bytes, size_t size);
// The same for a result that the program need not ask for.
long call_give_if_asked(const struct thread *thread, uint64_t address, const void *bytes,
                        size_t size);
// Reads a string of less than `size` bytes. False if there is none.
bool call_read_text(const struct thread *thread, uint64_t address, char *text, size_t size);

// The name by which we reach one of the thread's descriptors.
struct descriptor_path {
    char text[sizeof "/proc/-2147483648/fd/-2147483648"];
};
struct descriptor_path call_descriptor_path(const struct thread *thread, int descriptor);

// At the call's entry: gives the kernel another argument. The program gets its own back.
void call_replace_argument(struct thread *thread, unsigned index, uint64_t value);
void call_restore_arguments(struct thread *thread);

// At its exit.
static inline long call_result(const struct thread *thread)
{
    return (long)thread->regs.rax;
}

static inline void call_set_result(struct thread *thread, long result)
{
    thread->regs.rax = result;
    thread->regs_changed = true;
}

// Times, in nanoseconds. The first two return NEVER for what the kernel would refuse.
uint64_t time_from_timespec(struct timespec time);
uint64_t time_from_timeval(struct timeval time);
struct timespec time_to_timespec(uint64_t time);
struct timeval time_to_timeval(uint64_t time);
