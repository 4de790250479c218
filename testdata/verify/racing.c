// Two threads race for one word and read the clock, whose page the kernel keeps changing.
// build: gcc -O1 -static -pthread
#include <pthread.h>
#include <time.h>

static volatile long word;

static void *race(void *result)
{
    struct timespec now;

    for (int i = 0; i < 2000; i++)
        word = word + 1;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return result;
}

int main(void)
{
    pthread_t other;

    race(NULL);
    pthread_create(&other, NULL, race, NULL);
    race(NULL);
    return pthread_join(other, NULL);
}
