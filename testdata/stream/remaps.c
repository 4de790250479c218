// Two threads in turn walk over the same addresses: first as private memory, then as shared memory,
// then as private memory again. The first argument is the number of lines. Each walk touches every
// second line, and the last byte of the line before it too if there is a second argument.
#include <pthread.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { LINE = 64 };

static char *const area = (char *)0x20000000;
static long lines, straddles;

static void walk(int sharing)
{
    munmap(area, lines * LINE);
    if (mmap(area, lines * LINE, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0) != area)
        exit(1);
    for (int round = 0; round < 2; round++) {
        for (long line = 1; line < lines; line += 2)
            *(volatile uint16_t *)(area + line * LINE - (round && straddles)) = 1;
    }
}

static void *walk_thrice(void *unused)
{
    walk(MAP_PRIVATE);
    walk(MAP_SHARED);
    walk(MAP_PRIVATE);
    return unused;
}

int main(int argc, char **argv)
{
    lines = atol(argv[1]);
    straddles = argc > 2;
    for (int i = 0; i < 2; i++) {
        pthread_t thread;

        pthread_create(&thread, NULL, walk_thrice, NULL);
        pthread_join(thread, NULL);
    }
}
