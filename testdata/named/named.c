// Uses named regions in the way that its argument says.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <signal.h>
#include <xtrace/marks.h>

// Two instructions a round.
#define WORK(rounds) \
    __asm__ volatile("mov %0, %%ecx; 1: dec %%ecx; jnz 1b" : : "i"(rounds) : "rcx", "cc")

static void region(const char *name)
{
    XTRACE_BEGIN(name);
    WORK(5);
    XTRACE_END();
}

static void *in_thread(void *name)
{
    region(name);
    return NULL;
}

static void family(void)
{
    pthread_t threads[2];

    XTRACE_BEGIN("parent");
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, in_thread, "thread");
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    if (!fork()) {
        region("child");
        execl("/proc/self/exe", "named", "names", "image", NULL);
    }
    wait(NULL);
    XTRACE_END();
}

static void ignore(int number)
{
    (void)number;
}

// One buffer has a new name each time.
static void many(int count)
{
    for (int i = 0; i < count; i++) {
        char name[16];

        snprintf(name, sizeof name, "%d", i);
        region(name);
    }
}

// Signals stop it at any point of a mark.
static void often(int rounds)
{
    signal(SIGALRM, ignore);
    ualarm(1000, 1000);
    for (int i = 0; i < rounds; i++) {
        region("a");
        XTRACE_BEGIN_N("outermost", 5);
        region("b");
        XTRACE_END();
    }
    ualarm(0, 0);
}

// The name of each row holds those of the regions around it, which are long.
static void wordy(int count)
{
    char name[4001] = "";

    memset(name, 'w', sizeof name - 1);
    for (int i = 0; i < 60; i++)
        XTRACE_BEGIN(name);
    many(count);
    for (int i = 0; i < 60; i++)
        XTRACE_END();
}

static void deep(int depth)
{
    XTRACE_BEGIN("r");
    if (depth > 1)
        deep(depth - 1);
    XTRACE_END();
}

int main(int argc, char **argv)
{
    if (!strcmp(argv[1], "family")) {
        family();
    } else if (!strcmp(argv[1], "names")) {
        for (int i = 2; i < argc; i++)
            region(argv[i]);
    } else if (!strcmp(argv[1], "many")) {
        many(atoi(argv[2]));
    } else if (!strcmp(argv[1], "wordy")) {
        wordy(atoi(argv[2]));
    } else if (!strcmp(argv[1], "often")) {
        often(atoi(argv[2]));
    } else if (!strcmp(argv[1], "deep")) {
        deep(atoi(argv[2]));
    } else if (!strcmp(argv[1], "null")) {
        region(NULL);
    } else {
        XTRACE_END();
        XTRACE_BEGIN("open");
    }
    return 0;
}
