// Makes the same calls over and over, as often as its argument says, in each of two threads: plain
// ones, ones that fail, ones on more locks than a thread can keep sums for, and ones that wait.
// A timer's handler takes a lock of its own meanwhile.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>

enum { ROW = 3000 };

static pthread_mutex_t plain, held, in_handler, row[ROW];
static pthread_rwlock_t readers;
static long rounds;
static _Atomic long tries, successes;

static void on_alarm(int signal)
{
    (void)signal;
    tries++;
    if (pthread_mutex_trylock(&in_handler) == 0) {
        successes++;
        pthread_mutex_unlock(&in_handler);
    }
}

static void *work(void *unused)
{
    for (long i = 0; i < rounds; i++) {
        pthread_mutex_lock(&plain);
        pthread_mutex_unlock(&plain);
        (void)pthread_mutex_trylock(&held);
        pthread_rwlock_rdlock(&readers);
        pthread_rwlock_unlock(&readers);
    }
    for (long i = 0; i < rounds; i++) {
        pthread_mutex_lock(&row[i % ROW]);
        pthread_mutex_unlock(&row[i % ROW]);
    }
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t other;

    rounds = atol(argv[1]);
    signal(SIGALRM, on_alarm);
    if (argc > 2)
        setitimer(ITIMER_REAL, &(struct itimerval){{0, 2000}, {0, 2000}}, NULL);
    pthread_mutex_lock(&held);
    pthread_create(&other, NULL, work, NULL);
    work(NULL);
    pthread_join(other, NULL);
    signal(SIGALRM, SIG_IGN);
    printf("%ld %ld\n", tries, successes);
}
