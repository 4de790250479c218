// Three ways to use a secret, which is the first argument: two give it away, and one does not.
// With a second argument, they run in a second thread.
// build: gcc -O0 -g -pthread
#include <pthread.h>
#include <stddef.h>

static const char password[] = "abcd";
static char table[256];

static int compare_early(const char *secret)
{
    for (int i = 0; i < 4; i++) {
        if (secret[i] != password[i]) // the telling branch
            return 0;
    }
    return 1;
}

static int look_up(const char *secret)
{
    return table[(unsigned char)secret[3]]; // the telling address
}

static int compare_evenly(const char *secret)
{
    int difference = 0;

    for (int i = 0; i < 4; i++)
        difference |= secret[i] ^ password[i];
    return difference;
}

static void *use(void *secret)
{
    for (int i = 0; i < 20000; i++)
        compare_evenly(secret);
    compare_early(secret);
    look_up(secret);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    if (argc > 2)
        return pthread_create(&thread, NULL, use, argv[1]) || pthread_join(thread, NULL);
    use(argv[1]);
    return 0;
}
