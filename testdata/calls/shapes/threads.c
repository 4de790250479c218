// Each thread has a stack of its own, and a coroutine takes its stack from thread to thread.
// counts: vary with timing
// stack: main 1
// stack: main;leaf 1
// stack: worker 3
// stack: worker;leaf 300
// stack: carrier 4
// stack: carrier;leaf 4
// stack: traveller 1
// stack: traveller;rest 4
// stack: traveller;rest;leaf 3
#include <pthread.h>
#include <ucontext.h>

#include "shape.h"

static ucontext_t travelling, carrying;

FUNCTION void *worker(void *unused)
{
    for (int i = 0; i < 100; i++)
        leaf();
    return unused;
}

FUNCTION void rest(void)
{
    swapcontext(&travelling, &carrying);
    leaf();
}

FUNCTION void traveller(void)
{
    for (;;)
        rest();
}

static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t all_done;

FUNCTION void *carrier(void *unused)
{
    pthread_mutex_lock(&turn);
    swapcontext(&carrying, &travelling);
    pthread_mutex_unlock(&turn);
    leaf();
    pthread_barrier_wait(&all_done);
    return unused;
}

static void run_all(void *(*routine)(void *), int count)
{
    pthread_t threads[4];

    for (int i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, routine, NULL);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

int main(void)
{
    static char stack[1 << 16];

    run_all(worker, 3);
    getcontext(&travelling);
    travelling.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&travelling, traveller, 0);
    pthread_barrier_init(&all_done, NULL, 4);
    run_all(carrier, 4);
    leaf();
    return 0;
}
