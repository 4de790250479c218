// Preloaded, it stops the clock: Lua seeds its hashes from the time, and the vDSO loops until the
// time holds still, which takes longer when it is stepped.
// build: gcc -O1 -shared -fPIC
#include <sys/time.h>
#include <time.h>

time_t time(time_t *result)
{
    if (result)
        *result = 1;
    return 1;
}

int gettimeofday(struct timeval *restrict result, void *restrict zone)
{
    (void)zone;
    *result = (struct timeval){1, 0};
    return 0;
}

int clock_gettime(clockid_t clock, struct timespec *result)
{
    (void)clock;
    *result = (struct timespec){1, 0};
    return 0;
}
