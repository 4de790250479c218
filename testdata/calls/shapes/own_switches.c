// Coroutines as libraries write them: by a routine that returns or jumps, and by longjmp.
// stack: main 1
// stack: main;drive 2
// stack: main;drive;transfer 6
// stack: main;drive;leaf 6
// stack: body 2
// stack: body;step 6
// stack: body;step;transfer 6
// stack: body;step;leaf 4
// stack: main;hop 1
// stack: main;hop;leaf 3
// stack: main;hop;hopper 1
// stack: main;hop;hopper;pause_hopper 3
// stack: main;hop;hopper;leaf 2
#undef _FORTIFY_SOURCE
#include <setjmp.h>

#include "shape.h"

SWITCH(by_return, "ret");
SWITCH(by_jump, "pop %r8; jmp *%r8");

enum { WORDS = 2048, SAVED = 6 };

static void (*switcher)(void ***from, void **to);
static void **driver, **driven;
static _Alignas(16) void *stacks[3][WORDS];
static jmp_buf home, away;

FUNCTION void transfer(void ***from, void **to)
{
    switcher(from, to);
}

FUNCTION void step(void)
{
    transfer(&driven, driver);
    leaf();
}

FUNCTION void body(void)
{
    for (;;)
        step();
}

FUNCTION void drive(void **stack)
{
    stack[WORDS - 2] = body;
    driven = &stack[WORDS - 2 - SAVED];
    for (int i = 0; i < 3; i++) {
        transfer(&driver, driven);
        leaf();
    }
}

FUNCTION void pause_hopper(void)
{
    if (!_setjmp(away))
        _longjmp(home, 1);
}

FUNCTION void hopper(void)
{
    for (;;) {
        pause_hopper();
        leaf();
    }
}

// This coroutine is begun by a call, so it lies under its caller.
FUNCTION void hop(void)
{
    if (!_setjmp(home))
        __asm__ volatile("mov %0, %%rsp; call hopper" : : "r"(&stacks[2][WORDS]) : "memory");
    leaf();
    for (volatile int i = 0; i < 2; i++) {
        if (!_setjmp(home))
            _longjmp(away, 1);
        leaf();
    }
}

int main(void)
{
    switcher = by_return;
    drive(stacks[0]);
    switcher = by_jump;
    drive(stacks[1]);
    hop();
    return 0;
}
