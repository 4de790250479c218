#include "engine/driver/rseq.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <linux/rseq.h>
#include <stddef.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "engine/driver/release.h"
#include "engine/task/own_calls.h"
#include "util/message.h"

enum {
    AREA_BYTES = 32,      // of the first version, and its alignment
    SEARCH_REACH = 16384, // on each side of the thread pointer
    MOST_ABORTS = 1000,   // after which a program is taken to have no other path
};

static long change_registration(struct thread *thread, uint64_t flags)
{
    struct rseq_area *area = &thread->rseq;
    long result = thread_inject(thread, SYS_rseq,
                                (uint64_t[6]){area->address, area->size, flags, area->signature});

    if (result == 0)
        area->is_registered = !(flags & RSEQ_FLAG_UNREGISTER);
    return result;
}

// Takes the sequence that the thread has announced away from the kernel, and notes its bounds.
static void hide_sequence(struct thread *thread)
{
    const struct memory *memory = &thread->process->space->memory;
    uint64_t field = thread->rseq.address + offsetof(struct rseq, rseq_cs);
    uint64_t announced = memory_word(memory, field);
    struct rseq_cs sequence;

    if (!announced || !memory_read(memory, announced, &sequence, sizeof sequence))
        return;
    memory_write(memory, field, &(uint64_t){0}, sizeof announced);
    thread->rseq.start = sequence.start_ip;
    thread->rseq.end = sequence.start_ip + sequence.post_commit_offset;
    thread->rseq.abort = sequence.abort_ip;
}

static bool is_in_sequence(const struct thread *thread)
{
    return thread->regs.rip >= thread->rseq.start && thread->regs.rip < thread->rseq.end;
}

static void end_sequence(struct thread *thread)
{
    struct space *space = thread->process->space;

    thread->rseq.start = thread->rseq.end = 0;
    if (space && space->in_sequence == thread)
        space->in_sequence = NULL;
}

void rseq_abort(struct thread *thread)
{
    if (is_in_sequence(thread)) {
        thread->regs.rip = thread->rseq.abort;
        thread->regs_changed = true;
    }
    end_sequence(thread);
}

static void suspend(struct thread *thread)
{
    const struct rseq_area *area = &thread->rseq;
    struct process *process = thread->process;

    // The kernel would have aborted it too, on resuming the thread.
    hide_sequence(thread);
    rseq_abort(thread);
    if (process->rseq_mode == RSEQ_SUSPENDED &&
        (!thread_may_inject(thread, SYS_rseq,
                            (uint64_t[6]){area->address, area->size, 0, area->signature}) ||
         change_registration(thread, RSEQ_FLAG_UNREGISTER) != 0))
        process->rseq_mode = RSEQ_STEPPED;
}

static bool kernel_has_rseq(void)
{
    return syscall(SYS_rseq, NULL, 0, 0, 0) == 0 || errno != ENOSYS;
}

void rseq_take_over(struct thread *thread)
{
    struct __ptrace_rseq_configuration found = {0};

    thread->process->space->reports_aborts = true;
    if (ptrace(PTRACE_GET_RSEQ_CONFIGURATION, thread->tid, sizeof found, &found) < 0) {
        // Linux has rseq since 4.18, and this request since 5.13.
        thread->rseq.is_unknown = errno != ESRCH && kernel_has_rseq();
    } else if (found.rseq_abi_pointer) {
        thread->rseq = (struct rseq_area){found.rseq_abi_pointer, found.rseq_abi_size,
                                          found.signature, .is_registered = true};
        suspend(thread);
    }
}

// A call of ours would make the kernel forget a sequence that is under way. The kernel has aborted
// any on the way to a step, so there is none unless that step has announced one, with a store.
static bool is_outside_any_sequence(const struct thread *thread)
{
    return (int)thread->regs.orig_rax >= 0 ||
           (thread->stepping && !code_shape(thread->stepping)->may_change_code &&
            thread->regs.rip == code_next(thread->stepping));
}

// Every library keeps the area in thread-local storage, and only the right one can be unregistered.
static bool unregister_by_trial(struct thread *thread)
{
    uint64_t middle = thread->regs.fs_base & -(uint64_t)AREA_BYTES;

    for (uint64_t at = middle - SEARCH_REACH; at != middle + SEARCH_REACH; at += AREA_BYTES) {
        struct rseq area;

        if (!memory_read(&thread->process->space->memory, at, &area, sizeof area) ||
            area.cpu_id >= CPU_SETSIZE || area.rseq_cs % AREA_BYTES)
            continue;
        thread->rseq = (struct rseq_area){at, AREA_BYTES, .signature = RSEQ_SIGNATURE};
        if (change_registration(thread, RSEQ_FLAG_UNREGISTER) == 0)
            return true;
    }
    thread->rseq = (struct rseq_area){0};
    return false;
}

static void find_unknown_area(struct thread *thread)
{
    // To register an area in the kernel's addresses is EFAULT, unless there is one already.
    long result = thread_inject(thread, SYS_rseq, (uint64_t[6]){-(uint64_t)PAGE_BYTES, AREA_BYTES});

    thread->rseq.is_unknown = false;
    if (result == -EFAULT || result == -ENOSYS || result == -ESRCH)
        return;
    if (result == INJECT_FORBIDDEN || !unregister_by_trial(thread))
        release_for(thread->process, "it may use restartable sequences, which tracing would break; "
                                     "to find them takes Linux 5.13");
}

// Lets the thread into the sequence that it has announced, unless another is in one.
static void admit_to_sequence(struct thread *thread)
{
    struct space *space = thread->process->space;

    hide_sequence(thread);
    if (is_in_sequence(thread) && (!space->in_sequence || space->in_sequence == thread))
        space->in_sequence = thread;
    else
        rseq_abort(thread);
}

void rseq_before_running(struct thread *thread)
{
    if (thread->rseq.is_unknown && is_outside_any_sequence(thread))
        find_unknown_area(thread);
    if (!thread->rseq.address || thread->process->rseq_mode != RSEQ_STEPPED)
        return;
    admit_to_sequence(thread);
    if (!thread->rseq.is_registered)
        change_registration(thread, 0);
}

bool rseq_needs_steps(const struct thread *thread)
{
    return thread->rseq.is_unknown ||
           (thread->rseq.address && thread->process->rseq_mode == RSEQ_STEPPED);
}

void rseq_note_step(struct thread *thread)
{
    struct process *process = thread->process;
    uint32_t before;

    if (process->rseq_mode == RSEQ_SUSPENDED && thread->rseq.address &&
        (!thread->stepping || thread->regs.rip != code_next(thread->stepping)) &&
        memory_read(&process->space->memory, thread->regs.rip - sizeof before, &before,
                    sizeof before) &&
        before == thread->rseq.signature && ++process->rseq_aborts == MOST_ABORTS)
        process->rseq_mode = RSEQ_STEPPED;
}

static void take_area(struct thread *thread, bool is_registered)
{
    const uint64_t *arguments = thread->call.arguments;

    end_sequence(thread);
    if (arguments[2] & RSEQ_FLAG_UNREGISTER)
        thread->rseq = (struct rseq_area){0};
    else
        thread->rseq = (struct rseq_area){arguments[0], arguments[1], arguments[3],
                                          .is_registered = is_registered};
}

bool rseq_answer(struct thread *thread, long *result)
{
    const struct process *process = thread->process;
    const uint64_t *arguments = thread->call.arguments;

    if (process->rseq_mode == RSEQ_STEPPED || thread->rseq.is_unknown)
        return false;
    // A program that once had rseq may abort on a refusal, as glibc's new threads do.
    if (process->rseq_mode == RSEQ_REFUSED)
        *result = -ENOSYS;
    else if (thread->rseq.address && !(arguments[2] & RSEQ_FLAG_UNREGISTER))
        *result = -EBUSY;
    else
        *result = 0;
    if (*result == 0)
        take_area(thread, false);
    return true;
}

void rseq_follow_call(struct thread *thread)
{
    take_area(thread, true);
    if (thread->rseq.address)
        suspend(thread);
}

bool rseq_holds_up_call(const struct thread *thread)
{
    return thread->call.number == SYS_membarrier &&
           thread->call.arguments[0] == MEMBARRIER_CMD_PRIVATE_EXPEDITED_RSEQ &&
           thread->process->space->in_sequence;
}

void rseq_restore(struct thread *thread)
{
    rseq_abort(thread);
    if (thread->rseq.address && !thread->rseq.is_registered &&
        change_registration(thread, 0) == INJECT_FORBIDDEN)
        message_warning("thread %d is left without restartable sequences, because its new seccomp "
                        "filter forbids rseq()",
                        thread->tid);
}
