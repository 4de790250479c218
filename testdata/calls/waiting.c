// build: gcc -O2 -pthread
// Says "ready" and waits for a byte of input, deep in calls; then marks (cmc) each frame on its way
// out. The argument says what lies on the stack: "plain", "thread", "handler", "alternate" (a
// handler on a stack of its own) or "opaque" (a function with no unwind table).

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FUNCTION __attribute__((noipa))
#define MARK(times) __asm__ volatile(".rept " #times "; cmc; .endr" ::: "cc", "memory")

FUNCTION void inner(void)
{
    char byte;

    if (write(1, "ready\n", 6) < 0 || read(0, &byte, 1) < 0)
        abort();
    MARK(1);
}

FUNCTION void recurse(int depth)
{
    volatile char *room = alloca(depth + 100); // so that the frame is found through rbp

    room[0] = 0;
    if (depth)
        recurse(depth - 1);
    else
        inner();
    MARK(2);
}

static inline __attribute__((always_inline)) void helper(void)
{
    recurse(1);
}

FUNCTION void *outer(void *unused)
{
    helper();
    MARK(3);
    return unused;
}

FUNCTION void handler(int number)
{
    (void)number;
    inner();
    MARK(5);
}

void opaque(void);
__asm__(".text; .type opaque, @function; opaque: push %rax; call inner; cmc; pop %rax; ret;"
        ".size opaque, . - opaque");

int main(int argc, char **argv)
{
    const char *kind = argv[argc - 1];
    static char room[1 << 16];
    pthread_t thread;

    if (!strcmp(kind, "plain")) {
        outer(NULL);
    } else if (!strcmp(kind, "thread")) {
        pthread_create(&thread, NULL, outer, NULL);
        pthread_join(thread, NULL);
    } else if (!strcmp(kind, "opaque")) {
        opaque();
    } else {
        if (!strcmp(kind, "alternate"))
            sigaltstack(&(stack_t){room, 0, sizeof room}, NULL);
        sigaction(SIGUSR1, &(struct sigaction){.sa_handler = handler, .sa_flags = SA_ONSTACK},
                  NULL);
        raise(SIGUSR1);
    }
    MARK(4);
    _exit(0);
}
