// ucontext coroutines: on the heap, on local arrays, one inside another, and on reused memory.
// stack: main 1
// stack: main;alternate 3
// stack: main;alternate;resume 18
// stack: main;alternate;leaf 18
// stack: first 4
// stack: first;produce 4
// stack: first;produce;yield 8
// stack: first;produce;leaf 8
// stack: second 3
// stack: second;yield 6
// stack: second;leaf 3
// stack: main;resume 1
// stack: nesting 1
// stack: nesting;resume 3
// stack: nesting;leaf 1
// stack: main;leaf 1
#include <stdlib.h>
#include <ucontext.h>

#include "shape.h"

enum { STACK = 1 << 15 };

struct coroutine {
    ucontext_t own, caller;
};

static struct coroutine *running;

FUNCTION void resume(struct coroutine *coroutine)
{
    struct coroutine *before = running;

    running = coroutine;
    swapcontext(&coroutine->caller, &coroutine->own);
    running = before;
}

FUNCTION void yield(void)
{
    swapcontext(&running->own, &running->caller);
}

FUNCTION void prepare(struct coroutine *coroutine, void (*body)(void), char *stack, size_t size)
{
    getcontext(&coroutine->own);
    coroutine->own.uc_stack = (stack_t){.ss_sp = stack, .ss_size = size};
    coroutine->own.uc_link = &coroutine->caller;
    makecontext(&coroutine->own, body, 0);
}

FUNCTION void produce(void)
{
    for (int i = 0; i < 2; i++) {
        yield();
        leaf();
    }
}

FUNCTION void first(void)
{
    produce();
}

FUNCTION void second(void)
{
    yield();
    yield();
    leaf();
}

FUNCTION void alternate(char *stacks)
{
    struct coroutine pair[2];

    prepare(&pair[0], first, stacks, STACK);
    prepare(&pair[1], second, stacks + STACK, STACK);
    for (int i = 0; i < 6; i++) {
        resume(&pair[i % 2]);
        leaf();
    }
}

FUNCTION void nesting(void)
{
    struct coroutine inner;
    char stack[STACK];

    prepare(&inner, first, stack, sizeof stack);
    for (int i = 0; i < 3; i++)
        resume(&inner);
    leaf();
}

int main(void)
{
    char *heap = malloc(2 * STACK), local[2 * STACK];
    struct coroutine outer;

    alternate(heap);
    alternate(local);
    alternate(heap);
    prepare(&outer, nesting, local, sizeof local);
    resume(&outer);
    leaf();
    return 0;
}
