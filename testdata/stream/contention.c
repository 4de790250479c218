// Three threads take `hot` 5 times each and sleep while they hold it. Each also takes a lock of its
// own, 20 times as often unless the argument gives another number.
#include <pthread.h>
#include <stdlib.h>
#include <time.h>

enum { WORKERS = 3, ROUNDS = 5 };

static pthread_mutex_t hot = PTHREAD_MUTEX_INITIALIZER, busy[WORKERS];
static pthread_barrier_t start;
static long busy_rounds = 20;

static __attribute__((noinline)) void hold_hot(void)
{
    pthread_mutex_lock(&hot);
    nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
    pthread_mutex_unlock(&hot);
}

static void *work(void *own)
{
    for (int round = 0; round < ROUNDS; round++) {
        for (long i = 0; i < busy_rounds; i++) {
            pthread_mutex_lock(own);
            pthread_mutex_unlock(own);
        }
        pthread_barrier_wait(&start);
        hold_hot();
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[WORKERS];

    if (argc > 1)
        busy_rounds = atol(argv[1]);
    pthread_barrier_init(&start, NULL, WORKERS);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, work, &busy[i]);
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], NULL);
}
