// Rapid SIGPROF signals interrupt a loop at real program addresses and leave its registers, flags
// and memory consistent. Each signal is armed singly, so the loop ends however slowly it runs.
// counts: vary with timing
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <time.h>
#include <ucontext.h>

volatile int fired;
volatile long in_memory;
static volatile int misplaced;

// Counts in rax, xmm0 and memory until the signal arrives; returns zero if all three agree.
long count_until_fired(void);
extern char loop_begin[], loop_end[];
__asm__(".text\n"
        "count_until_fired:\n"
        "    xor %eax, %eax; pxor %xmm0, %xmm0; pcmpeqd %xmm1, %xmm1\n"
        "    movq $0, in_memory(%rip); lea 1f(%rip), %rdx\n"
        "    movabs $0x1122334455667788, %r8\n"
        "loop_begin:\n"
        "    stc; call *%rdx; psubq %xmm1, %xmm0; addq $1, in_memory(%rip)\n"
        "    cmpl $0, fired(%rip); je loop_begin; jmp loop_end\n"
        "1:  adc $0, %rax; ret\n"
        "loop_end:\n"
        "    xor %r8d, %r8d; movq %xmm0, %rcx\n"
        "    sub %rax, %rcx; sub in_memory(%rip), %rax; or %rcx, %rax; ret\n");

static void on_tick(int sig, siginfo_t *info, void *context)
{
    greg_t *regs = ((ucontext_t *)context)->uc_mcontext.gregs;
    int in_loop = regs[REG_R8] == 0x1122334455667788;

    if (in_loop && (regs[REG_RIP] < (greg_t)loop_begin || regs[REG_RIP] > (greg_t)loop_end))
        misplaced++;
    __asm__ volatile("pxor %%xmm0, %%xmm0" : : : "xmm0");
    fired = 1;
}

int main(void)
{
    struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGPROF};
    timer_t timer;

    sigaction(SIGPROF, &action, NULL);
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    for (int round = 0; round < 200; round++) {
        fired = 0;
        timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 2000 * (round + 1)}, NULL);
        if (count_until_fired() != 0 || misplaced) {
            printf("round %d: %s\n", round, misplaced ? "rip outside the loop" : "counts differ");
            return 1;
        }
    }
    puts("ok");
    return 0;
}
