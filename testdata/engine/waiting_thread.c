// A thread spins on a flag, serializes, and calls code that was replaced before the flag was set.
// On one CPU with the tracer, it is preempted in the middle of its loop each time.
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { PAGE = 4096, VERSIONS = 20 };

atomic_int go;
extern unsigned char version[];
int call_when_told(void);
__asm__(".text\n"
        "call_when_told:\n"
        "    push %rbx\n"
        "1:  pause\n"
        "    cmpl $0, go(%rip)\n"
        "    je 1b\n"
        "    xor %eax, %eax\n"
        "    cpuid\n"
        "    call version\n"
        "    pop %rbx\n"
        "    ret\n"
        ".balign 4096\n"
        "version:\n"
        "    mov $0, %eax\n"
        "    ret\n"
        ".balign 4096\n");

static int stale;

static void *call_each_version(void *unused)
{
    for (int expected = 1; expected <= VERSIONS; expected++) {
        stale += call_when_told() != expected;
        go = 0;
    }
    return unused;
}

int main(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, call_each_version, NULL);
    for (int number = 1; number <= VERSIONS; number++) {
        usleep(300);
        mprotect(version, PAGE, PROT_READ | PROT_WRITE);
        version[1] = number;
        mprotect(version, PAGE, PROT_READ | PROT_EXEC);
        for (go = 1; go;)
            usleep(100);
    }
    pthread_join(thread, NULL);
    puts(stale ? "old code ran" : "ok");
    return stale;
}
