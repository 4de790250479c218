// Does the same long work whatever the timing: in a thread, in a child process, and in the main
// thread, while another thread waits. `finale` comes when all that is over.
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static int gate[2];

static void *work(void *unused)
{
    for (volatile int i = 0; i < 5000000; i++)
        continue;
    return unused;
}

static void *wait_at_gate(void *unused)
{
    char byte;

    return read(gate[0], &byte, 1) ? work(unused) : NULL;
}

static __attribute__((noinline)) void finale(void)
{
    for (volatile int i = 0; i < 5000000; i++)
        continue;
}

int main(void)
{
    pthread_t worker, waiter;

    if (pipe(gate))
        return 1;
    if (!fork())
        _exit(work(NULL) != NULL);
    pthread_create(&waiter, NULL, wait_at_gate, NULL);
    pthread_create(&worker, NULL, work, NULL);
    work(NULL);
    pthread_join(worker, NULL);
    wait(NULL);
    if (write(gate[1], "", 1) != 1)
        return 1;
    pthread_join(waiter, NULL);
    finale();
    return 0;
}
