// Two threads each lock and unlock `tally_lock` 20 times, from `add_up`.
#include <pthread.h>

pthread_mutex_t tally_lock = PTHREAD_MUTEX_INITIALIZER;
static int tally;

static void *add_up(void *unused)
{
    for (int i = 0; i < 20; i++) {
        pthread_mutex_lock(&tally_lock);
        tally++;
        pthread_mutex_unlock(&tally_lock);
    }
    return unused;
}

int main(void)
{
    pthread_t threads[2];

    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, add_up, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return tally != 40;
}
