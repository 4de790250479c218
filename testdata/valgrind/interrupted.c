// A signal handler, a longjmp and a fork, each inside a function that may toggle collection.
// build: gcc -O2 -g -static -nostdlib -fno-pie -fno-stack-protector -fno-tree-vectorize
#include <sys/syscall.h>

#include "bare.h"

enum { SIGUSR1 = 10, SA_RESTORER = 0x4000000, SIGNAL_SET_BYTES = 8 };

static volatile unsigned sum;
static void *landing[5];

void restorer(void);
__asm__("restorer: mov $15, %eax\n"
        "    syscall\n");

KEPT static void work(unsigned rounds)
{
    while (rounds--)
        sum += rounds;
}

KEPT static void handler(int number)
{
    work(number);
    sum++;
}

KEPT static void chosen_signal(void)
{
    system_call(SYS_kill, system_call(SYS_getpid, 0, 0, 0, 0), SIGUSR1, 0, 0);
    work(20);
    sum++;
}

KEPT static void escape(void)
{
    work(40);
    __builtin_longjmp(landing, 1);
}

KEPT static void chosen_jump(void)
{
    escape();
    sum++;
}

KEPT static long chosen_fork(void)
{
    work(80);

    long child = system_call(SYS_fork, 0, 0, 0, 0);
    work(child ? 160 : 320);
    return child;
}

int main(void)
{
    static const struct {
        void (*handler)(int);
        long flags;
        void (*restorer)(void);
        long mask;
    } action = {handler, SA_RESTORER, restorer, 0};

    system_call(SYS_rt_sigaction, SIGUSR1, (long)&action, 0, SIGNAL_SET_BYTES);
    chosen_signal();
    if (!__builtin_setjmp(landing))
        chosen_jump();
    work(640);
    if (chosen_fork())
        system_call(SYS_wait4, -1, 0, 0, 0);
    return 0;
}
