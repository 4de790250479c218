// Free addresses are the program's to map, protect and unmap, whoever else has an eye on them.
// It takes the gigabytes below its executable in each way, with other threads running and blocked.
// counts: vary with timing
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define SIZE (4UL << 30)

extern char __executable_start[]; // NOLINT(bugprone-reserved-identifier)

static atomic_int done;
static int ends[2];

static void *spin(void *unused)
{
    while (!done)
        continue;
    return unused;
}

static void *block(void *failed)
{
    char byte;

    *(int *)failed = read(ends[0], &byte, 1) != 1;
    return NULL;
}

static int maps_at(char *place, int flags)
{
    flags |= MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    return mmap(place, SIZE, PROT_NONE, flags, -1, 0) == place;
}

static const char *take(char *place)
{
    if (munmap(place, SIZE) != 0)
        return "munmap";
    for (char *at = place + SIZE - (512 << 20); at < place + SIZE; at += 64 << 20) {
        if (mprotect(at, 4096, PROT_NONE) == 0 || errno != ENOMEM)
            return "mprotect";
    }
    if (!maps_at(place, 0) || munmap(place, SIZE) != 0)
        return "a hint";
    if (!maps_at(place - SIZE, MAP_FIXED_NOREPLACE) || !maps_at(place, MAP_FIXED_NOREPLACE))
        return "MAP_FIXED_NOREPLACE";
    if (!maps_at(place - 2 * SIZE, MAP_FIXED))
        return "MAP_FIXED";
    return NULL;
}

int main(void)
{
    pthread_t spinner, blocked;
    int failed = pipe(ends);

    pthread_create(&spinner, NULL, spin, NULL);
    pthread_create(&blocked, NULL, block, &failed);

    const char *wrong = take((char *)((uintptr_t)__executable_start - SIZE));
    done = write(ends[1], "", 1) == 1;
    pthread_join(spinner, NULL);
    pthread_join(blocked, NULL);
    puts(wrong ? wrong : failed ? "read" : "ok");
    return wrong || failed;
}
