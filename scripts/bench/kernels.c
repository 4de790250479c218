// The workloads that no stock program provides. The argument names one.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

// Not inlined, so that --only-function=mix has calls to count.
__attribute__((noinline)) static uint64_t mix(uint64_t value)
{
    return (value ^ value >> 31) * 0x9e3779b97f4a7c15U + 1;
}

static void *call_often(void *result)
{
    uint64_t value = *(uint64_t *)result;

    for (int i = 0; i < 100000000; i++)
        value = mix(value);
    *(uint64_t *)result = value;
    return NULL;
}

static void *stay_busy(void *result)
{
    for (int i = 0; i < 4; i++)
        call_often(result);
    return NULL;
}

static void *lock_often(void *result)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

    for (int i = 0; i < 10000000; i++) {
        pthread_mutex_lock(&mutex);
        ++*(uint64_t *)result;
        pthread_mutex_unlock(&mutex);
    }
    return NULL;
}

static int run(void *(*work)(void *), int thread_count)
{
    pthread_t threads[2];
    uint64_t results[2] = {1, 2};

    for (int i = 0; i < thread_count; i++)
        pthread_create(&threads[i], NULL, work, &results[i]);
    for (int i = 0; i < thread_count; i++)
        pthread_join(threads[i], NULL);
    printf("%lx %lx\n", results[0], results[1]);
    return 0;
}

int main(int argc, char **argv)
{
    const char *name = argc > 1 ? argv[1] : "";

    if (strcmp(name, "one-thread") == 0)
        return run(stay_busy, 1);
    if (strcmp(name, "two-threads") == 0)
        return run(stay_busy, 2);
    if (strcmp(name, "locks") == 0)
        return run(lock_often, 1);
    return strcmp(name, "calls") == 0 ? run(call_often, 1) : 2;
}
