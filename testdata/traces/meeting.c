// Two threads make a fixed series of pthread calls. Prints the addresses of the objects.
#include <pthread.h>
#include <stdio.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static pthread_barrier_t barrier;

static void *answer(void *unused)
{
    pthread_mutex_lock(&mutex); // free only once the first thread waits
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    pthread_barrier_wait(&barrier);
    return unused;
}

int main(void)
{
    pthread_t thread;

    pthread_barrier_init(&barrier, NULL, 2);
    if (pthread_mutex_trylock(&mutex) || pthread_create(&thread, NULL, answer, NULL))
        return 1;
    pthread_cond_wait(&condition, &mutex);
    pthread_cond_broadcast(&condition);
    pthread_mutex_unlock(&mutex);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
    printf("%p mutex\n%p condition\n%p barrier\n%#lx thread\n", (void *)&mutex, (void *)&condition,
           (void *)&barrier, thread);
    return 0;
}
