#include "engine/rseq.h"

#include <errno.h>
#include <linux/rseq.h>
#include <stddef.h>
#include <sys/syscall.h>

#include "engine/own_calls.h"

long rseq_answer(struct thread *thread, const uint64_t arguments[6])
{
    // A program that once had rseq may abort on a refusal, as glibc's new threads do. It finds no
    // CPU number in the area, as before any registration, and so takes its other path.
    if (!thread->process->had_rseq)
        return -ENOSYS;
    if (arguments[2] & RSEQ_FLAG_UNREGISTER)
        thread->rseq = (struct rseq_area){0};
    else if (thread->rseq.address)
        return -EBUSY;
    else
        thread->rseq = (struct rseq_area){arguments[0], arguments[1], arguments[3]};
    return 0;
}

// Does what the kernel would have done on resuming a thread that was stopped inside a sequence.
static void abort_sequence(struct thread *thread)
{
    const struct memory *memory = &thread->process->space->memory;
    struct rseq_cs sequence;
    uint64_t current;

    if (memory_read(memory, thread->rseq.address + offsetof(struct rseq, rseq_cs), &current,
                    sizeof current) &&
        current && memory_read(memory, current, &sequence, sizeof sequence) &&
        thread->regs.rip - sequence.start_ip < sequence.post_commit_offset)
        thread->regs.rip = sequence.abort_ip;
}

static void change_registration(struct thread *thread, uint64_t flags)
{
    const struct rseq_area *area = &thread->rseq;

    thread_inject(thread, SYS_rseq,
                  (uint64_t[6]){area->address, area->size, flags, area->signature});
}

void rseq_suspend(struct thread *thread)
{
    struct __ptrace_rseq_configuration found;

    if (ptrace(PTRACE_GET_RSEQ_CONFIGURATION, thread->tid, sizeof found, &found) <= 0 ||
        !found.rseq_abi_pointer)
        return;
    thread->rseq = (struct rseq_area){found.rseq_abi_pointer, found.rseq_abi_size, found.signature};
    abort_sequence(thread);
    change_registration(thread, RSEQ_FLAG_UNREGISTER);
}

void rseq_restore(struct thread *thread)
{
    if (thread->rseq.address)
        change_registration(thread, 0);
}
