// Usage: replaced_hot_code WAY CALLS. Each thread calls generated code that many times, and then it
// is replaced in that way. Version n is n times `inc eax`, and then a jump to a `ret` on another
// page that stays. The program prints the sum of all results.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    THREADS = 2,
    VERSIONS = 4,
    RW = PROT_READ | PROT_WRITE,
    RX = PROT_READ | PROT_EXEC,
    FRESH = MAP_PRIVATE | MAP_ANONYMOUS
};

static unsigned char *code;
static pthread_barrier_t barrier;
static long calls, total;

static void write_version(unsigned char *at, int version)
{
    int distance = PAGE - (2 + 2 * version + 5);

    at = mempcpy(at, "\x31\xc0", 2); // xor eax, eax
    for (int i = 0; i < version; i++)
        at = mempcpy(at, "\xff\xc0", 2);
    *at = 0xe9;
    memcpy(at + 1, &distance, sizeof distance);
}

static void replace(const char *way, int version)
{
    static unsigned char *alias;

    if (!strcmp(way, "store")) {
        if (version == 1)
            mprotect(code, PAGE, RW | RX);
        write_version(code, version);
    } else if (!strcmp(way, "alias")) {
        if (!alias) {
            int file = memfd_create("code", 0);

            if (ftruncate(file, PAGE) != 0)
                abort();
            alias = mmap(NULL, PAGE, RW, MAP_SHARED, file, 0);
            code = mmap(code, PAGE, RX, MAP_SHARED | MAP_FIXED, file, 0);
        }
        write_version(alias, version);
    } else {
        if (!strcmp(way, "munmap"))
            munmap(code, PAGE);
        if (!strcmp(way, "mprotect"))
            mprotect(code, PAGE, RW);
        else
            code = mmap(code, PAGE, RW, FRESH | MAP_FIXED, -1, 0);
        write_version(code, version);
        mprotect(code, PAGE, RX);
    }
}

static void *work(void *way)
{
    for (int version = 1; version <= VERSIONS; version++) {
        long sum = 0;

        if (pthread_barrier_wait(&barrier) != 0) // in one of the threads
            replace(way, version);
        pthread_barrier_wait(&barrier);
        for (long i = 0; i < calls; i++)
            sum += ((int (*)(void))code)();
        __atomic_add_fetch(&total, sum, __ATOMIC_RELAXED);
    }
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t other;

    if (argc != 3)
        return 2;
    calls = atol(argv[2]);
    code = mmap(NULL, 2 * PAGE, RW, FRESH, -1, 0);
    code[PAGE] = 0xc3;
    mprotect(code, 2 * PAGE, RX);
    pthread_barrier_init(&barrier, NULL, THREADS);
    pthread_create(&other, NULL, work, argv[1]);
    work(argv[1]);
    pthread_join(other, NULL);
    printf("%ld\n", total);
}
