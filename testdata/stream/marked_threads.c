// The first thread sets the marks. A worker divides 1,000 times before, 100 times between and
// 1,000 times after them, and a child that is forked between them 7 times.
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <xtrace/marks.h>

static atomic_int turn;

static void await(int wanted)
{
    while (turn != wanted)
        nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
}

static void divide(int times)
{
    while (times--)
        __asm__ volatile("divpd %%xmm0, %%xmm0" ::: "xmm0");
}

static void *work(void *unused)
{
    divide(1000);
    turn = 1;
    await(2);
    divide(100);
    turn = 3;
    await(4);
    divide(1000);
    return unused;
}

int main(void)
{
    pthread_t worker;

    pthread_create(&worker, NULL, work, NULL);
    await(1);
    XTRACE_START();
    turn = 2;
    await(3);
    if (fork() == 0) {
        divide(7);
        _exit(0);
    }
    wait(NULL);
    XTRACE_STOP();
    turn = 4;
    return pthread_join(worker, NULL);
}
