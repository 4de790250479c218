// Work that passes between threads.
//   during, before   another thread works while `chosen` waits for it, or before `chosen` is called
//   coroutine        `chosen` runs in a coroutine that two threads resume in turn. It executes 20
//                    `pause` instructions, and the threads as many outside it.
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <ucontext.h>

enum { TURNS = 10 };

static sem_t turns[2];
static ucontext_t coroutine, *resumer;
static char stack[1 << 16];

static __attribute__((noipa)) void chosen(void (*body)(void))
{
    body();
    __asm__ volatile("nop");
}

static void *work(void *unused)
{
    for (volatile int i = 0; i < 4000; i++)
        continue;
    return unused;
}

static void work_here(void)
{
    work(NULL);
}

static void work_elsewhere(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, work, NULL);
    pthread_join(thread, NULL);
}

static void yield_for_ever(void)
{
    for (;;) {
        __builtin_ia32_pause();
        swapcontext(&coroutine, resumer);
    }
}

static void begin_coroutine(void)
{
    chosen(yield_for_ever);
}

static void *take_turns(void *own)
{
    ucontext_t here;

    for (int i = 0; i < TURNS; i++) {
        sem_wait(own);
        resumer = &here;
        swapcontext(&here, &coroutine);
        __builtin_ia32_pause();
        sem_post(&turns[own == turns]);
    }
    return NULL;
}

static void share_coroutine(void)
{
    pthread_t thread;

    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    makecontext(&coroutine, begin_coroutine, 0);
    sem_init(&turns[0], 0, 1);
    sem_init(&turns[1], 0, 0);
    pthread_create(&thread, NULL, take_turns, &turns[1]);
    take_turns(&turns[0]);
    pthread_join(thread, NULL);
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    if (strcmp(argv[1], "during") == 0) {
        chosen(work_elsewhere);
    } else if (strcmp(argv[1], "before") == 0) {
        work_elsewhere();
        chosen(work_here);
    } else {
        share_coroutine();
    }
    return 0;
}
