#include "engine/driver/syscalls.h"

#include <errno.h>
#include <linux/membarrier.h>
#include <linux/sched.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "engine/cache/runtime/cache.h"
#include "engine/code/syscall_class.h"
#include "engine/driver/areas.h"
#include "engine/driver/mappings.h"
#include "engine/driver/memory_locks.h"
#include "engine/driver/release.h"
#include "engine/driver/restart.h"
#include "engine/driver/rseq.h"
#include "engine/driver/vacate.h"
#include "engine/repeat/repeat.h"
#include "engine/task/signals.h"
#include "engine/task/tally.h"
#include "symbols/symbols.h"
#include "target/modules.h"
#include "util/clock.h"
#include "util/message.h"

enum { LARGEST_ERRNO = 4095 };

static bool is_exposed(const struct system_call *call)
{
    switch (syscall_class_of(call->number)) {
    case SYSCALL_EXPOSED:
        return true;
    case SYSCALL_MASK_IN_R10:
        return call->arguments[3];
    case SYSCALL_MASK_IN_R8:
        return call->arguments[4];
    case SYSCALL_MASK_IN_R9:
        return call->arguments[5];
    default:
        return call->legacy;
    }
}

static void read_clone_arguments(struct thread *thread)
{
    struct system_call *call = &thread->call;

    if (call->number == SYS_clone) {
        call->clone_flags = call->arguments[0];
        call->clone_stack = call->arguments[1];
    } else if (call->number == SYS_clone3 && thread->process->space) {
        struct clone_args given = {0};

        memory_read(&thread->process->space->memory, call->arguments[0], &given,
                    CLONE_ARGS_SIZE_VER0);
        call->clone_flags = given.flags;
        call->clone_stack = given.stack + given.stack_size;
    } else if (call->number == SYS_vfork) {
        call->clone_flags = CLONE_VM | CLONE_VFORK;
    }
}

static void read_arguments(struct thread *thread, int number, bool legacy)
{
    static const uint8_t places[2][6] = {{RDI, RSI, RDX, R10, R8, R9},
                                         {RBX, RCX, RDX, RSI, RDI, RBP}};
    struct system_call *call = &thread->call;

    *call = (struct system_call){.number = legacy ? syscall_from_legacy(number) : number,
                                 .legacy = legacy};
    for (size_t i = 0; i < COUNT_OF(call->arguments); i++) {
        uint64_t value = *registers_general(&thread->regs, places[legacy][i]);

        call->arguments[i] = legacy ? (uint32_t)value : value;
    }
    call->exposed = is_exposed(call);
    read_clone_arguments(thread);
}

static void run_to_entry(struct thread *thread)
{
    signals_set_mask(thread, thread->call.exposed ? MASK_EXPOSED : MASK_FOR_SYSCALL);
    thread_run(thread, THREAD_ENTERING_SYSCALL, PTRACE_SYSCALL, 0);
}

static void count(struct thread *thread, struct code *code)
{
    tally_step(thread, code, &(struct outcome){.completed = true});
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

void syscall_read(struct thread *thread, const struct code *code)
{
    read_arguments(thread, (int)thread->regs.rax, code_shape(code)->kind == SHAPE_SYSCALL_32);
}

bool syscall_start(struct thread *thread, struct code *code)
{
    long result;

    if ((thread->call.number == SYS_rseq && rseq_answer(thread, &result)) ||
        repeat_answer_call(thread, &result)) {
        answer(thread, code, result);
        return false;
    }
    if (thread->call.number == SYS_execve || thread->call.number == SYS_execveat)
        release_check_space(thread);
    if (thread->call.number == SYS_umount2 && !(thread->call.arguments[1] & MNT_DETACH))
        modules_make_way_for_unmount(thread->process->space->memory.maps.modules,
                                     symbols_read_ahead);
    thread->call.code = code;
    thread->call.began = clock_now();
    run_to_entry(thread);
    return true;
}

void syscall_restart(struct thread *thread)
{
    // Of a call that began in the cache, or before we came, we know nothing yet.
    if (!thread->call.began) {
        read_arguments(thread, (int)thread->regs.orig_rax, false);
        thread->call.began = clock_now();
    }
    thread->call.code = NULL;
    thread->call.is_restarted = true;
    run_to_entry(thread);
}

// Which of the seccomp modes the call sets, or SECCOMP_MODE_DISABLED.
static uint64_t seccomp_mode_of(const struct system_call *call)
{
    if (call->number == SYS_prctl && call->arguments[0] == PR_SET_SECCOMP)
        return call->arguments[1];
    if (call->number == SYS_seccomp && call->arguments[0] == SECCOMP_SET_MODE_FILTER)
        return SECCOMP_MODE_FILTER;
    return call->number == SYS_seccomp && call->arguments[0] == SECCOMP_SET_MODE_STRICT
               ? SECCOMP_MODE_STRICT
               : SECCOMP_MODE_DISABLED;
}

// Reads what the call may overwrite, or what is needed before it returns: a filter may take effect
// on other threads by then.
static void read_ahead(struct thread *thread)
{
    struct process *process = thread->process;
    struct system_call *call = &thread->call;

    if (call->number == SYS_rt_sigaction && call->arguments[1])
        call->handler = memory_word(&process->space->memory, call->arguments[1]);
    if (seccomp_mode_of(call) == SECCOMP_MODE_FILTER && !call->filter) {
        call->filter = filters_add(&process->filters, &process->space->memory, call->arguments[2]);
        cache_follow_filters(process);
    }
}

void syscall_adopt(struct thread *thread)
{
    read_arguments(thread, (int)thread->regs.orig_rax, false);
}

void syscall_entered(struct thread *thread)
{
    if (thread->call.code)
        count(thread, thread->call.code);
    else
        restart_shorten_timeout(thread);
    thread->call.code = NULL;
    thread->was_interrupted = thread->hides_eintr = false;
    read_ahead(thread);
    repeat_call_entered(thread);

    // This stop has used up any request to pause that was made on the way here.
    if (thread->process->leaving)
        thread_interrupt(thread);
    else if (!thread->call.exposed)
        signals_set_mask(thread, MASK_FOR_SYSCALL);
    thread_run(thread, THREAD_IN_SYSCALL, PTRACE_SYSCALL, 0);
}

static void follow_sigaction(struct thread *thread)
{
    const struct system_call *call = &thread->call;
    struct process *process = thread->process;
    int signal = (int)call->arguments[0];
    uint64_t ignore = (uintptr_t)SIG_IGN;

    // Our traps have put an ignored SIGTRAP back to its default.
    if (signal == SIGTRAP && call->arguments[2] && (process->ignored & SIGNAL_BIT(SIGTRAP)))
        memory_write(&process->space->memory, call->arguments[2], &ignore, sizeof ignore);
    if (call->arguments[1])
        signals_set_handler(thread, signal, call->handler);
}

// These two decide by rules that are no filter's.
static bool restricts_calls(const struct system_call *call)
{
    return seccomp_mode_of(call) == SECCOMP_MODE_STRICT ||
           (call->number == SYS_prctl && call->arguments[0] == PR_SET_SYSCALL_USER_DISPATCH &&
            call->arguments[1] != PR_SYS_DISPATCH_OFF);
}

// The numbers are those of Linux 6.6, which is newer than some kernel headers.
static void follow_arch_prctl(struct thread *thread)
{
    enum { SHSTK_ENABLE = 0x5001, SHSTK_DISABLE = 0x5002, SHSTK_FEATURE = 1 };
    const uint64_t *arguments = thread->call.arguments;
    int option = (int)arguments[0];

    if ((option == SHSTK_ENABLE || option == SHSTK_DISABLE) && arguments[1] & SHSTK_FEATURE)
        thread->has_shadow_stack = option == SHSTK_ENABLE;
}

static void follow_success(struct thread *thread)
{
    const struct system_call *call = &thread->call;
    struct process *process = thread->process;

    if (call->number == SYS_mmap)
        modules_follow_mmap(process->space->memory.maps.modules, thread->tid, call->arguments);
    areas_follow_call(thread, thread->regs.rax);
    if (call->number == SYS_rt_sigaction) {
        follow_sigaction(thread);
    } else if (call->number == SYS_munmap) {
        thread->cache_refused = false; // there may be room for it now
    } else if (call->number == SYS_membarrier) {
        if (call->arguments[0] == MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE)
            cache_refetch(process->space->cache);
    } else if (restricts_calls(call)) {
        process->filters.is_unknown = true;
        cache_follow_filters(process);
    } else if (call->number == SYS_arch_prctl) {
        follow_arch_prctl(thread);
    } else if (call->number == SYS_mlockall || call->number == SYS_munlockall) {
        memory_locks_follow_call(thread);
    } else if (call->number == SYS_rseq) {
        rseq_follow_call(thread);
    } else if (call->legacy) {
        process_refresh(process, thread->tid);
    }
}

static void follow_failure(struct thread *thread)
{
    const struct system_call *call = &thread->call;
    struct process *process = thread->process;

    filters_remove(&process->filters, call->filter);
    thread->call.filter = NULL;
    vacate_if_in_the_way(thread);
    // Its target may be in a PID namespace, where we know it by another number.
    if (call->number == SYS_ptrace && (long)thread->regs.rax == -EPERM &&
        !process->run->warned_of_ptrace) {
        message_warning("the program was refused ptrace, perhaps because a process can have only "
                        "one tracer (--no-follow leaves the program's children free)");
        process->run->warned_of_ptrace = true;
    }
}

void syscall_returned(struct thread *thread)
{
    struct system_call *call = &thread->call;
    uint64_t result = thread->regs.rax;
    bool failed = result >= (uint64_t)-LARGEST_ERRNO;

    thread_set_activity(thread, THREAD_SETTLED);
    vacate_end(thread);
    repeat_call_returned(thread);
    restart_at_exit(thread);
    if (call->exposed)
        signals_fetch_mask(thread);
    if (thread->process->space) {
        mappings_follow_call(thread->process->space, call, result, failed);
        if (!failed)
            follow_success(thread);
        else
            follow_failure(thread);
    }
    if (!thread_restart_is_pending(thread))
        *call = (struct system_call){0};
}
