// Running code is patched, membarrier makes every thread serialize, and only then is the patch
// announced. On one CPU, the running thread is preempted in the middle of its loop each time.
// counts: vary with timing
// build: gcc -O1 -pthread -Wl,--no-warn-rwx-segments
#define _GNU_SOURCE
#include <linux/membarrier.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { VERSIONS = 100 };

atomic_int announced, stale, over;
extern volatile unsigned char version;
void *compare_versions(void *);
__asm__(".section .rwx, \"awx\"\n"
        "compare_versions:\n"
        "    pause\n"
        "    mov announced(%rip), %edx\n"
        "    mov $0, %eax\n"
        "version = . - 4\n"
        "    cmp %edx, %eax\n"
        "    jb 2f\n"
        "1:  cmpl $0, over(%rip)\n"
        "    je compare_versions\n"
        "    ret\n"
        "2:  incl stale(%rip)\n"
        "    jmp 1b\n"
        ".text\n");

int main(void)
{
    pthread_t thread;
    cpu_set_t one;

    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);

    int versions =
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0) == 0
            ? VERSIONS
            : 0; // this kernel promises nothing
    pthread_create(&thread, NULL, compare_versions, NULL);
    for (int number = 1; number <= versions; number++) {
        usleep(300);
        version = number;
        syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0, 0);
        announced = number;
    }
    over = 1;
    pthread_join(thread, NULL);
    puts(stale ? "old code ran" : "ok");
    return stale != 0;
}
