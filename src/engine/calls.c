#include "engine/calls.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>

#include "engine/account.h"
#include "engine/areas.h"
#include "engine/cache/cache.h"
#include "engine/call_class.h"
#include "engine/release.h"
#include "engine/restart.h"
#include "engine/rseq.h"
#include "engine/signals.h"
#include "engine/vacate.h"
#include "target/modules.h"
#include "util/clock.h"
#include "util/message.h"

enum { LARGEST_ERRNO = 4095 };

static bool is_exposed(const struct call *call)
{
    switch (call_class_of(call->number)) {
    case CALL_EXPOSED:
        return true;
    case CALL_MASK_IN_R10:
        return call->arguments[3];
    case CALL_MASK_IN_R8:
        return call->arguments[4];
    case CALL_MASK_IN_R9:
        return call->arguments[5];
    default:
        return call->legacy;
    }
}

static void read_arguments(struct thread *thread, int number, bool legacy)
{
    static const uint8_t places[2][6] = {{RDI, RSI, RDX, R10, R8, R9},
                                         {RBX, RCX, RDX, RSI, RDI, RBP}};
    struct call *call = &thread->call;

    *call = (struct call){.number = legacy ? call_from_legacy(number) : number, .legacy = legacy};
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++) {
        uint64_t value = *registers_general(&thread->regs, places[legacy][i]);

        call->arguments[i] = legacy ? (uint32_t)value : value;
    }
    call->exposed = is_exposed(call);
}

static void run_to_entry(struct thread *thread)
{
    signals_set_mask(thread, thread->call.exposed ? MASK_EXPOSED : MASK_FOR_CALL);
    thread_run(thread, THREAD_ENTERING_CALL, PTRACE_SYSCALL, 0);
}

static void count(struct thread *thread, struct code *code)
{
    account_step(thread, code, &(struct outcome){.completed = true});
}

// Leaves the registers as the call itself would.
static void answer(struct thread *thread, struct code *code, long result)
{
    count(thread, code);
    thread->regs.rax = result;
    thread->regs.rcx = thread->regs.rip = code_next(code);
    thread->regs.r11 = thread->regs.eflags;
    thread->regs.orig_rax = -1;
    thread->regs_changed = true;
}

void call_read(struct thread *thread, const struct code *code)
{
    read_arguments(thread, (int)thread->regs.rax, code_shape(code)->kind == SHAPE_SYSCALL_32);
}

bool call_start(struct thread *thread, struct code *code)
{
    if (thread->call.number == SYS_rseq) {
        answer(thread, code, rseq_answer(thread, thread->call.arguments));
        return false;
    }
    if (thread->call.number == SYS_execve || thread->call.number == SYS_execveat)
        release_check_space(thread);
    thread->call.code = code;
    thread->call.began = clock_now();
    run_to_entry(thread);
    return true;
}

void call_restart(struct thread *thread)
{
    // Of a call that began in the cache, or before we came, we know nothing yet.
    if (!thread->call.began) {
        read_arguments(thread, (int)thread->regs.orig_rax, false);
        thread->call.began = clock_now();
    }
    thread->call.code = NULL;
    run_to_entry(thread);
}

// Reads what the call may overwrite, or what is needed before it returns.
static void read_ahead(struct thread *thread)
{
    struct call *call = &thread->call;

    if (call->number == SYS_rt_sigaction && call->arguments[1])
        call->handler = memory_word(&thread->process->space->memory, call->arguments[1]);
    if (call->number == SYS_clone) {
        call->clone_flags = call->arguments[0];
        call->clone_stack = call->arguments[1];
    } else if (call->number == SYS_clone3) {
        struct clone_args given = {0};

        memory_read(&thread->process->space->memory, call->arguments[0], &given,
                    CLONE_ARGS_SIZE_VER0);
        call->clone_flags = given.flags;
        call->clone_stack = given.stack + given.stack_size;
    } else if (call->number == SYS_vfork) {
        call->clone_flags = CLONE_VM | CLONE_VFORK;
    }
}

void call_adopt(struct thread *thread)
{
    read_arguments(thread, (int)thread->regs.orig_rax, false);
    read_ahead(thread);
}

void call_entered(struct thread *thread)
{
    if (thread->call.code)
        count(thread, thread->call.code);
    else
        restart_shorten_timeout(thread);
    thread->call.code = NULL;
    read_ahead(thread);

    // This stop has used up any request to pause that was made on the way here.
    if (thread->process->leaving)
        tracee_interrupt(thread->tid);
    else if (!thread->call.exposed)
        signals_set_mask(thread, MASK_FOR_CALL);
    thread_run(thread, THREAD_IN_CALL, PTRACE_SYSCALL, 0);
}

static void forget_code(struct space *space, uint64_t start, uint64_t size)
{
    uint64_t end = size > UINT64_MAX - start - PAGE_BYTES ? UINT64_MAX : start + size;

    maps_forget(&space->memory.maps, start, end);
    cache_forget(space->cache, start, end);
}

static void forget_shared_segment(struct space *space, uint64_t address)
{
    const struct mapping *mapping = maps_find(&space->memory.maps, address);

    if (mapping)
        forget_code(space, mapping->start, mapping->end - mapping->start);
}

// A call that fails may still have done part of its work.
static void follow_memory(struct space *space, const struct call *call, uint64_t result,
                          bool failed)
{
    const uint64_t *arguments = call->arguments;

    switch (call->number) {
    case SYS_mmap:
        if (!failed || (arguments[3] & MAP_FIXED))
            forget_code(space, failed ? arguments[0] : result, arguments[1]);
        break;
    case SYS_mremap:
        if (!failed)
            forget_code(space, result, arguments[2]);
        forget_code(space, arguments[0], arguments[1]);
        break;
    case SYS_munmap:
    case SYS_mprotect:
    case SYS_pkey_mprotect:
    case SYS_remap_file_pages:
    case SYS_madvise: // may put a patched page back as the file has it
        forget_code(space, arguments[0], arguments[1]);
        break;
    case SYS_shmat:
        if (arguments[2] & SHM_REMAP)
            forget_code(space, 0, UINT64_MAX);
        break;
    case SYS_pwrite64: // some JIT compilers write their code through /proc/self/mem
        if (!failed && arguments[3] >> 8 * FILE_OFFSET_BYTES)
            forget_code(space, arguments[3], result);
        break;
    case SYS_shmdt:
        forget_shared_segment(space, arguments[0]);
        break;
    default:
        break;
    }
}

static void follow_sigaction(struct thread *thread)
{
    const struct call *call = &thread->call;
    struct process *process = thread->process;
    int signal = (int)call->arguments[0];
    uint64_t ignore = (uintptr_t)SIG_IGN;

    // Our traps have put an ignored SIGTRAP back to its default.
    if (signal == SIGTRAP && call->arguments[2] && (process->ignored & SIGNAL_BIT(SIGTRAP)))
        memory_write(&process->space->memory, call->arguments[2], &ignore, sizeof ignore);
    if (call->arguments[1])
        signals_set_handler(thread, signal, call->handler);
}

static bool installs_filter(const struct call *call)
{
    if (call->number == SYS_seccomp)
        return call->arguments[0] <= SECCOMP_SET_MODE_FILTER;
    return call->number == SYS_prctl && (call->arguments[0] == PR_SET_SECCOMP ||
                                         call->arguments[0] == PR_SET_SYSCALL_USER_DISPATCH);
}

static void follow_success(struct thread *thread)
{
    const struct call *call = &thread->call;
    struct process *process = thread->process;

    if (call->number == SYS_mmap)
        modules_follow_mmap(thread->tid, call->arguments);
    areas_follow_call(thread, thread->regs.rax);
    if (call->number == SYS_rt_sigaction) {
        follow_sigaction(thread);
    } else if (call->number == SYS_munmap) {
        thread->cache_refused = false; // there may be room for it now
    } else if (call->number == SYS_membarrier) {
        if (call->arguments[0] == MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE)
            cache_refetch(process->space->cache);
    } else if (installs_filter(call)) {
        process->own_seccomp = true;
        cache_stop_at_every_call(process->space->cache);
    } else if ((call->clone_flags & CLONE_UNTRACED) && process->run->follow) {
        message_warning("process %d started a child that cannot be traced, and is not counted",
                        process->record->pid);
        process->run->complete = false;
    } else if (call->legacy) {
        process_refresh(process, thread->tid);
    }
}

static void warn_of_ptrace(void)
{
    static bool warned;

    if (!warned)
        message_warning("the program was refused ptrace: a process can have only one tracer "
                        "(--no-follow leaves the program's children free)");
    warned = true;
}

void call_returned(struct thread *thread)
{
    struct call *call = &thread->call;
    uint64_t result = thread->regs.rax;
    bool failed = result >= (uint64_t)-LARGEST_ERRNO;

    thread->activity = THREAD_SETTLED;
    vacate_end(thread);
    restart_restore_timeout(thread);
    if (!call->legacy)
        restart_unless_handled(thread);
    if (call->exposed)
        signals_fetch_mask(thread);
    if (thread->process->space) {
        follow_memory(thread->process->space, call, result, failed);
        if (!failed)
            follow_success(thread);
        else
            vacate_if_in_the_way(thread);
    }
    if (call->number == SYS_ptrace && (long)result == -EPERM)
        warn_of_ptrace();
    if (!restart_is_pending(thread))
        *call = (struct call){0};
}
