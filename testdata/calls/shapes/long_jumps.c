// longjmp ends the frames that it passes, and siglongjmp a handler with what it interrupted.
// stack: main 1
// stack: main;catches 3
// stack: main;catches;dive 3
// stack: main;catches;dive;dive 2
// stack: main;catches;dive;dive;dive 1
// stack: main;catches;leaf 3
// stack: main;guards 4
// stack: main;guards;faults 4
// stack: main;guards;faults;handler 4
// stack: main;guards;leaf 4
// stack: main;leaf 1
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>

#include "shape.h"

static jmp_buf caught;
static sigjmp_buf guarded;
static int *volatile nowhere;

FUNCTION void dive(int depth)
{
    if (depth > 0)
        dive(depth - 1);
    else if (!depth)
        longjmp(caught, 1);
    sink++;
}

FUNCTION void catches(int depth)
{
    if (!setjmp(caught))
        dive(depth);
    leaf();
}

FUNCTION void handler(int signal)
{
    siglongjmp(guarded, signal);
}

FUNCTION void faults(void)
{
    *nowhere = 1;
}

FUNCTION void guards(void)
{
    if (!sigsetjmp(guarded, 1))
        faults();
    leaf();
}

int main(void)
{
    static char far[1 << 16];
    char near[1 << 16];

    for (int i = 0; i < 3; i++)
        catches(i);
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK}, NULL);
    guards();
    sigaltstack(&(stack_t){.ss_sp = far, .ss_size = sizeof far}, NULL);
    guards();
    sigaltstack(&(stack_t){.ss_sp = near, .ss_size = sizeof near}, NULL);
    guards();
    guards();
    leaf();
    return 0;
}
