// `queue_lock` is taken twice, and the worker has to wait for it. `stats_lock` is much busier, but
// is never contended. It also has `leave` instructions, for the trace of that name.
// build: gcc -O0 -pthread -static
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t queue_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_mutex_t stats_lock = PTHREAD_MUTEX_INITIALIZER;

static void *worker(void *result)
{
    pthread_mutex_lock(&queue_lock);
    pthread_mutex_unlock(&queue_lock);
    return result;
}

int main(void)
{
    pthread_t thread;

    for (int i = 0; i < 100; i++) {
        pthread_mutex_lock(&stats_lock);
        pthread_mutex_unlock(&stats_lock);
    }
    pthread_mutex_lock(&queue_lock);
    pthread_create(&thread, NULL, worker, NULL);
    // glibc sets the lock's word to 2 on its way to the futex wait.
    while (__atomic_load_n(&queue_lock.__data.__lock, __ATOMIC_ACQUIRE) != 2)
        usleep(1000);
    usleep(100000);
    pthread_mutex_unlock(&queue_lock);
    return pthread_join(thread, NULL);
}
