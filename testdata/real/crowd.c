// Starts 1,000 threads that all live at once, or 1,000 short children; prints the sum of their
// numbers, modulo 100 each.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#ifndef CROWD
#define CROWD 1000
#endif

static pthread_barrier_t all_started;

static void *meet(void *number)
{
    pthread_barrier_wait(&all_started);
    return number;
}

static long run_threads(void)
{
    static pthread_t threads[CROWD];
    pthread_attr_t attributes;
    long sum = 0;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 1 << 16);
    pthread_barrier_init(&all_started, NULL, CROWD);
    for (intptr_t i = 0; i < CROWD; i++) {
        if (pthread_create(&threads[i], &attributes, meet, (void *)(i % 100)) != 0)
            return -1;
    }
    for (int i = 0; i < CROWD; i++) {
        void *number;

        pthread_join(threads[i], &number);
        sum += (intptr_t)number;
    }
    return sum;
}

static long run_children(void)
{
    long sum = 0;

    for (int i = 0; i < CROWD; i++) {
        int status;

        if (fork() == 0)
            _exit(i % 100);
        if (wait(&status) < 0 || !WIFEXITED(status))
            return -1;
        sum += WEXITSTATUS(status);
    }
    return sum;
}

int main(int argc, char **argv)
{
    printf("%ld\n", argc > 1 && strcmp(argv[1], "threads") == 0 ? run_threads() : run_children());
    return 0;
}
