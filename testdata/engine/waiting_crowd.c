// As many threads as the argument says, all alive at once. Each runs one `bswap` before they meet
// and one after; nothing else in the program has one.
// build: gcc -O1 -pthread -Wl,-z,now
#include <pthread.h>
#include <stdlib.h>

#include "../driver/check.h"

static pthread_barrier_t meeting;

static void *meet(void *value)
{
    __asm__ volatile("bswap %0" : "+r"(value));
    pthread_barrier_wait(&meeting);
    __asm__ volatile("bswap %0" : "+r"(value));
    return value;
}

int main(int argc, char **argv)
{
    int count = atoi(argv[argc - 1]);
    pthread_t *threads = calloc(count, sizeof *threads);
    pthread_attr_t small;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    pthread_barrier_init(&meeting, NULL, count);
    for (int i = 0; i < count; i++)
        CHECK(pthread_create(&threads[i], &small, meet, NULL) == 0);
    for (int i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
    free(threads);
    return 0;
}
