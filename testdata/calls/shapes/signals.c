// Nested handlers, on the thread's own stack, on a static one and on a local array.
// stack: main 1
// stack: main;raises 3
// stack: main;raises;outer 3
// stack: main;raises;outer;inner 3
// stack: main;raises;outer;inner;leaf 3
// stack: main;raises;outer;leaf 3
// stack: main;raises;leaf 3
// stack: main;both 1
// stack: main;both;inner 2
// stack: main;both;inner;leaf 2
// stack: main;repairs 1
// stack: main;repairs;skip 1
// stack: main;repairs;leaf 1
#define _GNU_SOURCE
#include <signal.h>
#include <stddef.h>

#include "shape.h"

FUNCTION void inner(int signal)
{
    leaf();
}

FUNCTION void outer(int signal)
{
    raise(SIGUSR2);
    leaf();
}

FUNCTION void raises(void)
{
    raise(SIGUSR1);
    leaf();
}

// The second handler is set up before the first has run an instruction.
FUNCTION void both(void)
{
    sigset_t all, old;

    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &old);
    raise(SIGUSR2);
    raise(SIGALRM);
    sigprocmask(SIG_SETMASK, &old, NULL);
    sink++;
}

FUNCTION void skip(int signal, siginfo_t *info, void *context)
{
    ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP] += 2;
}

FUNCTION void repairs(void)
{
    __asm__ volatile("ud2");
    leaf();
}

int main(void)
{
    static char far[1 << 16];
    char near[1 << 16];

    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = outer, .sa_flags = SA_ONSTACK}, NULL);
    sigaction(SIGILL, &(struct sigaction){.sa_sigaction = skip, .sa_flags = SA_SIGINFO}, NULL);
    signal(SIGUSR2, inner);
    signal(SIGALRM, inner);
    raises();
    sigaltstack(&(stack_t){.ss_sp = far, .ss_size = sizeof far}, NULL);
    raises();
    sigaltstack(&(stack_t){.ss_sp = near, .ss_size = sizeof near}, NULL);
    raises();
    both();
    repairs();
    return 0;
}
