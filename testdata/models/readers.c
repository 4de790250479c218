// Three threads read the same 100 lines of memory, twice each.
#include <pthread.h>

static volatile char table[100][64] __attribute__((aligned(64)));

__attribute__((noipa)) void read_table(void)
{
    for (int i = 0; i < 200; i++)
        table[i % 100][0];
}

static void *reader(void *unused)
{
    read_table();
    return unused;
}

int main(void)
{
    reader(NULL);
    for (int i = 0; i < 2; i++) {
        pthread_t thread;

        pthread_create(&thread, NULL, reader, NULL);
        pthread_join(thread, NULL);
    }
    return 0;
}
