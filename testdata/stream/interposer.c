// Stands in for the mutex routines, as a lock profiler does: preloaded, or with -DWRAP and the
// linker's --wrap. Locking goes through a helper. Unlocking is a tail call.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <pthread.h>

typedef int routine(pthread_mutex_t *);

#ifdef WRAP
#define OURS(name) __wrap_##name
#define REAL(name) __real_##name
routine REAL(pthread_mutex_lock), REAL(pthread_mutex_unlock);
#else
#define OURS(name) name
#define REAL(name) ((routine *)dlsym(RTLD_NEXT, #name))
#endif

static volatile int acquisitions;

static __attribute__((noipa)) int acquire(pthread_mutex_t *mutex)
{
    int result = REAL(pthread_mutex_lock)(mutex);

    acquisitions++;
    return result;
}

int OURS(pthread_mutex_lock)(pthread_mutex_t *mutex)
{
    return acquire(mutex) ? -1 : 0;
}

int OURS(pthread_mutex_unlock)(pthread_mutex_t *mutex)
{
    return REAL(pthread_mutex_unlock)(mutex);
}
