// A timer interrupts calls, tail calls, alloca, longjmp and coroutines at any instruction. The
// program prints how many rounds it made and how many signals it took.
#include <alloca.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

#include "shapes/shape.h"

enum { SIGNALS = 300, WORDS = 8192, SAVED = 6 };

SWITCH(transfer, "ret");

static volatile int signals, size = 64;
static void **driver, **driven;
static jmp_buf caught;

FUNCTION void tick(void)
{
    signals++;
}

// It sets the timer again itself, so the program gets on however slow a signal is.
FUNCTION void handler(int number)
{
    tick();
    if (signals < SIGNALS)
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 150}, NULL);
}

FUNCTION void tail(void)
{
    leaf();
}

FUNCTION void escapes(void)
{
    *(volatile char *)alloca(size) = 1;
    tail();
    _longjmp(caught, 1);
}

FUNCTION void body(void)
{
    for (;;) {
        leaf();
        transfer(&driven, driver);
    }
}

FUNCTION void round_trip(void)
{
    if (!_setjmp(caught))
        escapes();
    transfer(&driver, driven);
    leaf();
}

int main(void)
{
    static _Alignas(16) void *stack[WORDS];
    long rounds = 0;

    stack[WORDS - 2] = body;
    driven = &stack[WORDS - 2 - SAVED];
    signal(SIGALRM, handler);
    raise(SIGALRM);
    do {
        round_trip();
        rounds++;
    } while (signals < SIGNALS);
    printf("%ld %d\n", rounds, signals);
    return 0;
}
