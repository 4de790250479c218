// Green threads that a signal handler switches between, and a fork in one of them.
// stack: main 1
// stack: main;work 1
// stack: main;work;preempt 3
// stack: main;work;preempt;leaf 3
// stack: main;work;leaf 3
// stack: green 1
// stack: green;work 1
// stack: green;work;preempt 3
// stack: green;work;preempt;leaf 3
// stack: green;work;leaf 3
// stack: main;finish 1
// stack: green;leaf 2
// stack: main;finish;leaf 2
// stack: main;leaf 2
#include <signal.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "shape.h"

static ucontext_t contexts[2];
static int running;

FUNCTION void preempt(int signal)
{
    running = !running;
    swapcontext(&contexts[!running], &contexts[running]);
    leaf();
}

FUNCTION void work(void)
{
    for (int i = 0; i < 3; i++) {
        raise(SIGUSR1);
        leaf();
    }
}

FUNCTION void green(void)
{
    work();
    if (fork())
        wait(NULL);
    leaf();
}

FUNCTION void finish(void)
{
    swapcontext(&contexts[0], &contexts[1]);
    leaf();
}

int main(void)
{
    static char stack[1 << 17];

    signal(SIGUSR1, preempt);
    getcontext(&contexts[1]);
    contexts[1].uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    contexts[1].uc_link = &contexts[0];
    makecontext(&contexts[1], green, 0);
    work();
    finish();
    leaf();
    return 0;
}
