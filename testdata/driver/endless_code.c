// Makes and runs new code, as many functions as its argument says, while one thread computes and
// another is blocked. Prints how many `bswap` instructions ran; nothing else in it has one.
// build: gcc -O1 -pthread -D_GNU_SOURCE
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "check.h"

enum { PAIRS = 40 };

static atomic_int done;
static int ends[2];

static void *compute(void *swaps)
{
    for (long value = 1; !done; ++*(long *)swaps) {
        __asm__ volatile("bswap %0" : "+r"(value));
        work(10);
    }
    return NULL;
}

static void *block(void *swaps)
{
    long value = 0;

    CHECK(read(ends[0], &value, 1) == 1);
    __asm__ volatile("bswap %0" : "+r"(value));
    *(long *)swaps = 1;
    return NULL;
}

// Returns its number, after swapping it there and back between branches.
static void write_function(char *code, int number)
{
    *code = '\xb8'; // mov eax, number
    code = mempcpy(code + 1, &number, sizeof number);
    for (int i = 0; i < PAIRS; i++)
        code = mempcpy(code, "\x0f\xc8\x0f\xc8\x85\xc0\x78\x00", 8); // bswap, bswap, test, js
    *code = '\xc3';
}

int main(int argc, char **argv)
{
    int functions = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 0;
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    long swaps[2] = {0};
    pthread_t threads[2];
    pthread_attr_t small;

    pthread_attr_init(&small);
    pthread_attr_setstacksize(&small, 1 << 16);
    CHECK(pipe(ends) == 0);
    CHECK(pthread_create(&threads[0], &small, compute, &swaps[0]) == 0);
    CHECK(pthread_create(&threads[1], &small, block, &swaps[1]) == 0);
    for (int i = 0; i < functions; i++) {
        write_function(code, i);
        mprotect(code, 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
        CHECK(((int (*)(void))code)() == i);
    }
    done = 1;
    CHECK(write(ends[1], "", 1) == 1);
    pthread_join(threads[0], NULL);
    pthread_join(threads[1], NULL);
    printf("%ld\n", swaps[0] + swaps[1] + 2L * PAIRS * functions);
    return 0;
}
