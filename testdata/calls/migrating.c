// A switch of the program's own takes a coroutine from one thread to another, three times.
// stack: main 1
// stack: main;carry 2
// stack: helper 1
// stack: helper;carry 2
// stack: body 1
// stack: body;rest 4
// stack: body;rest;leaf 3
#include <pthread.h>

#include "shapes/shape.h"

enum { WORDS = 2048, SAVED = 6 };

SWITCH(transfer, "ret");

static void **carrier, **carried;
static pthread_barrier_t turn;

FUNCTION void rest(void)
{
    transfer(&carried, carrier);
    leaf();
}

FUNCTION void body(void)
{
    for (;;)
        rest();
}

FUNCTION void carry(void)
{
    transfer(&carrier, carried);
}

FUNCTION void *helper(void *unused)
{
    for (int i = 0; i < 2; i++) {
        pthread_barrier_wait(&turn);
        carry();
        pthread_barrier_wait(&turn);
    }
    return unused;
}

int main(void)
{
    static _Alignas(16) void *stack[WORDS];
    pthread_t thread;

    stack[WORDS - 2] = body;
    carried = &stack[WORDS - 2 - SAVED];
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, helper, NULL);
    for (int i = 0; i < 2; i++) {
        carry();
        pthread_barrier_wait(&turn);
        pthread_barrier_wait(&turn);
    }
    return pthread_join(thread, NULL);
}
