// Threads add to a counter with no lock, so the sum tells how they were interleaved.
// build: gcc -O1 -pthread -static
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static volatile unsigned long counter, history;
static long rounds;

static void *add(void *number)
{
    for (long i = 0; i < rounds; i++) {
        unsigned long seen = counter;

        history = history * 31 + (unsigned long)number;
        counter = seen + 1;
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[3];

    rounds = argc > 1 ? atol(argv[1]) : 0;
    for (long i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, add, (void *)i);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    printf("%lu %lx\n", counter, history);
    return 0;
}
