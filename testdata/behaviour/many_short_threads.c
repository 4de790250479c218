// Waves of short threads start and exit concurrently; each runs once, with fresh thread-local data.
// counts: vary with timing
#include <pthread.h>
#include <stdio.h>

#define WAVES 12
#define THREADS 8

static __thread long local = 1000;
static int runs;

static void *add_to_local(void *number)
{
    local += (long)number;
    __atomic_add_fetch(&runs, 1, __ATOMIC_RELAXED);
    return (void *)local;
}

int main(void)
{
    pthread_t threads[THREADS];
    pthread_attr_t small_stack;

    pthread_attr_init(&small_stack);
    pthread_attr_setstacksize(&small_stack, 65536);
    for (int wave = 0; wave < WAVES; wave++) {
        for (long i = 0; i < THREADS; i++) {
            if (pthread_create(&threads[i], &small_stack, add_to_local, (void *)i) != 0) {
                printf("wave %d: thread %ld did not start\n", wave, i);
                return 1;
            }
        }
        for (long i = 0; i < THREADS; i++) {
            void *result;

            pthread_join(threads[i], &result);
            if ((long)result != 1000 + i) {
                printf("wave %d: thread %ld returned %ld\n", wave, i, (long)result);
                return 1;
            }
        }
    }
    if (runs != WAVES * THREADS) {
        printf("%d of %d threads ran\n", runs, WAVES * THREADS);
        return 1;
    }
    puts("ok");
    return 0;
}
