// A known number of calls of each pthread routine, on objects with names.
#define _GNU_SOURCE
#include <pthread.h>
#include <time.h>

enum { WORKERS = 3, ROUNDS = 10 };

static pthread_mutex_t counted = PTHREAD_MUTEX_INITIALIZER, tried = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER, row[2];
static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;
static pthread_cond_t ready = PTHREAD_COND_INITIALIZER, unheard = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t gate;
static const struct timespec past;

static void *work(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&counted);
        pthread_mutex_unlock(&counted);
    }
    pthread_barrier_wait(&gate);
    pthread_barrier_wait(&gate);
    return unused;
}

// It gets the mutex only once the first thread waits.
static void *wake(void *unused)
{
    pthread_mutex_lock(&guard);
    pthread_cond_signal(&ready);
    pthread_mutex_unlock(&guard);
    return unused;
}

int main(void)
{
    pthread_t threads[WORKERS + 1];

    pthread_barrier_init(&gate, NULL, WORKERS);
    for (int i = 0; i < WORKERS; i++)
        pthread_create(&threads[i], NULL, work, NULL);

    pthread_mutex_lock(&guard);
    pthread_create(&threads[WORKERS], NULL, wake, NULL);
    pthread_cond_wait(&ready, &guard);
    pthread_cond_timedwait(&unheard, &guard, &past);
    pthread_cond_broadcast(&unheard);
    pthread_cond_broadcast(&unheard);
    pthread_mutex_unlock(&guard);

    // Only the first of these three gets it.
    (void)pthread_mutex_trylock(&tried);
    (void)pthread_mutex_trylock(&tried);
    pthread_mutex_timedlock(&tried, &past);
    pthread_mutex_unlock(&tried);

    pthread_mutex_lock(&row[1]);
    pthread_mutex_unlock(&row[1]);

    pthread_rwlock_rdlock(&shared);
    pthread_rwlock_tryrdlock(&shared);
    pthread_rwlock_trywrlock(&shared); // fails
    pthread_rwlock_unlock(&shared);
    pthread_rwlock_unlock(&shared);
    pthread_rwlock_wrlock(&shared);
    pthread_rwlock_unlock(&shared);

    for (int i = 0; i <= WORKERS; i++)
        pthread_join(threads[i], NULL);
}
