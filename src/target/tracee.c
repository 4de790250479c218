#include "target/tracee.h"

#include <cpuid.h>
#include <elf.h>
#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "target/procfs.h"
#include "util/array.h"
#include "util/failure.h"
#include "util/message.h"

// Returns the request's result, which is -1 only if the thread is being killed.
#define REQUEST(name, tid, address, data) checked(ptrace(name, tid, address, data), #name, tid)

static long checked(long result, const char *request, pid_t tid)
{
    if (result < 0 && errno != ESRCH)
        failure_raise("%s failed for thread %d: %m", request, tid);
    return result;
}

bool tracee_seize(pid_t tid, bool dies_with_us)
{
    long options = PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACECLONE | PTRACE_O_TRACEFORK |
                   PTRACE_O_TRACEVFORK | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;

    return ptrace(PTRACE_SEIZE, tid, NULL, options | (dies_with_us ? PTRACE_O_EXITKILL : 0)) == 0;
}

static const char *remedy(pid_t pid, bool own_child)
{
    struct thread_status self = {0}, target = {0};
    int scope = procfs_yama_scope();

    procfs_status(getpid(), &self);
    procfs_status(pid, &target);
    if (own_child && self.tracer)
        return "xtrace is itself being traced, together with its children";
    if (target.dead)
        return "it has ended";
    if (target.is_kernel_thread)
        return "it is a thread of the kernel";
    if (scope >= 3)
        return "Yama forbids ptrace until the next boot (kernel.yama.ptrace_scope is 3)";
    if (!own_child && geteuid() != 0 && target.user != geteuid())
        return "it belongs to another user; run xtrace as that user or as root";
    if (scope > (own_child ? 1 : 0) && geteuid() != 0)
        return own_child ? "Yama forbids it; try sudo sysctl kernel.yama.ptrace_scope=1"
                         : "Yama forbids it; try sudo sysctl kernel.yama.ptrace_scope=0";
    if (own_child || geteuid() == 0)
        return "in a container, allow ptrace (docker run --cap-add=SYS_PTRACE)";
    return "it has changed its privileges or made itself non-dumpable; run xtrace as root";
}

void tracee_explain_refusal(const char *name, pid_t pid, bool own_child)
{
    int error = errno;

    if (error == ESRCH)
        message_error("cannot trace %s: %m", name);
    else
        message_error("cannot trace %s: ptrace: %s; %s", name, strerror(error),
                      remedy(pid, own_child));
}

bool tracee_resume(pid_t tid, enum __ptrace_request how, int signal)
{
    long result = ptrace(how, tid, NULL, (long)signal);

    // A thread that has been killed may be at its last stop by now, where it cannot listen.
    if (result < 0 && how == PTRACE_LISTEN && errno == EIO)
        return false;
    return checked(result, "resuming", tid) == 0;
}

void tracee_interrupt(pid_t tid)
{
    // EIO means that the thread is past taking signals, as it is on its way out.
    if (ptrace(PTRACE_INTERRUPT, tid, NULL, NULL) < 0 && errno != EIO)
        checked(-1, "PTRACE_INTERRUPT", tid);
}

bool tracee_get_registers(pid_t tid, struct user_regs_struct *regs)
{
    return REQUEST(PTRACE_GETREGS, tid, NULL, regs) == 0;
}

bool registers_have_settable_bases(const struct user_regs_struct *regs)
{
    const uint64_t user_space_end = (UINT64_C(1) << 47) - 4096;

    return regs->fs_base < user_space_end && regs->gs_base < user_space_end;
}

bool tracee_set_registers(pid_t tid, const struct user_regs_struct *regs)
{
    struct iovec up_to_bases = {(void *)regs, offsetof(struct user_regs_struct, fs_base)};

    if (registers_have_settable_bases(regs))
        return REQUEST(PTRACE_SETREGS, tid, NULL, regs) == 0;
    return REQUEST(PTRACE_SETREGSET, tid, (long)NT_PRSTATUS, &up_to_bases) == 0;
}

// Where an XSAVE image keeps a component; NULL if this one lacks it.
static const uint8_t *component(const struct iovec *image, unsigned number)
{
    // Static, because these are facts of the CPU, and slow to ask for in a virtual machine.
    static struct {
        bool known;
        unsigned size, offset;
    } layout[8];
    unsigned unused;

    if (!layout[number].known)
        __get_cpuid_count(0xd, number, &layout[number].size, &layout[number].offset, &unused,
                          &unused);
    layout[number].known = true;
    if (!layout[number].size || layout[number].offset + layout[number].size > image->iov_len)
        return NULL;
    return (const uint8_t *)image->iov_base + layout[number].offset;
}

bool tracee_get_vectors(pid_t tid, struct vector_state *vectors)
{
    enum { X87_STATUS_OFFSET = 2, X87_OFFSET = 32, XMM_OFFSET = 160 };
    enum { YMM_HIGH = 2, MASKS = 5, ZMM_HIGH = 6, ZMM_16_TO_31 = 7 };
    uint8_t bytes[4096];
    struct iovec image = {bytes, sizeof bytes};

    if (REQUEST(PTRACE_GETREGSET, tid, (long)NT_X86_XSTATE, &image) < 0)
        return false;

    const uint8_t *ymm = component(&image, YMM_HIGH), *zmm = component(&image, ZMM_HIGH);
    const uint8_t *masks = component(&image, MASKS), *upper = component(&image, ZMM_16_TO_31);
    memset(vectors, 0, sizeof *vectors);
    for (size_t i = 0; i < 16; i++) {
        memcpy(vectors->zmm[i], bytes + XMM_OFFSET + 16 * i, 16);
        if (ymm)
            memcpy(vectors->zmm[i] + 16, ymm + 16 * i, 16);
        if (zmm)
            memcpy(vectors->zmm[i] + 32, zmm + 32 * i, 32);
        if (upper)
            memcpy(vectors->zmm[16 + i], upper + 64 * i, 64);
    }
    // The image lists the x87 registers from the top of their stack, and MMX numbers them as they
    // lie.
    for (size_t i = 0, top = bytes[X87_STATUS_OFFSET + 1] >> 3 & 7; i < 8; i++)
        memcpy(&vectors->mm[(top + i) % 8], bytes + X87_OFFSET + 16 * i, sizeof *vectors->mm);
    if (masks)
        memcpy(vectors->k, masks, sizeof vectors->k);
    return true;
}

bool tracee_get_x87(pid_t tid, struct user_fpregs_struct *x87)
{
    return REQUEST(PTRACE_GETFPREGS, tid, NULL, x87) == 0;
}

bool tracee_get_mask(pid_t tid, signal_set *mask)
{
    return REQUEST(PTRACE_GETSIGMASK, tid, sizeof *mask, mask) == 0;
}

void tracee_set_mask(pid_t tid, signal_set mask)
{
    REQUEST(PTRACE_SETSIGMASK, tid, sizeof mask, &mask);
}

bool tracee_get_signal(pid_t tid, siginfo_t *info)
{
    return REQUEST(PTRACE_GETSIGINFO, tid, NULL, info) == 0;
}

void tracee_set_signal(pid_t tid, const siginfo_t *info)
{
    REQUEST(PTRACE_SETSIGINFO, tid, NULL, info);
}

bool signal_is_synchronous(const siginfo_t *info)
{
    const signal_set from_cpu = SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) |
                                SIGNAL_BIT(SIGFPE) | SIGNAL_BIT(SIGTRAP) | SIGNAL_BIT(SIGSYS);

    return info->si_code > 0 && (from_cpu & SIGNAL_BIT(info->si_signo));
}

bool tracee_has_synchronous_signal(pid_t tid)
{
    siginfo_t queued[16];
    struct __ptrace_peeksiginfo_args window = {.nr = COUNT_OF(queued)};
    signal_set blocked = 0;

    tracee_get_mask(tid, &blocked);
    for (long count; (count = REQUEST(PTRACE_PEEKSIGINFO, tid, &window, queued)) > 0;
         window.off += count) {
        for (long i = 0; i < count; i++) {
            if (signal_is_synchronous(&queued[i]) && !(blocked & SIGNAL_BIT(queued[i].si_signo)))
                return true;
        }
    }
    return false;
}

pid_t tracee_event_tid(pid_t tid)
{
    unsigned long message = 0;

    REQUEST(PTRACE_GETEVENTMSG, tid, NULL, &message);
    return (pid_t)message;
}

unsigned long long *registers_general(struct user_regs_struct *regs, unsigned number)
{
#define AT(name) offsetof(struct user_regs_struct, name)
    static const uint8_t offsets[16] = {AT(rax), AT(rcx), AT(rdx), AT(rbx), AT(rsp), AT(rbp),
                                        AT(rsi), AT(rdi), AT(r8),  AT(r9),  AT(r10), AT(r11),
                                        AT(r12), AT(r13), AT(r14), AT(r15)};
#undef AT

    return (unsigned long long *)((char *)regs + offsets[number]);
}

struct cpu_state registers_to_cpu_state(struct user_regs_struct *regs)
{
    struct cpu_state cpu = {.rip = regs->rip,
                            .rflags = regs->eflags,
                            .fs_base = regs->fs_base,
                            .gs_base = regs->gs_base};

    for (unsigned i = 0; i < COUNT_OF(cpu.general); i++)
        cpu.general[i] = *registers_general(regs, i);
    return cpu;
}
