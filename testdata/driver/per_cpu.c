// Two threads on one CPU add to a counter in a restartable sequence, until the end of input. No
// update may be lost. For each byte of input, it waits for more updates and then says "progress".
// With the argument "insist" it retries until a sequence commits; otherwise it uses an atomic
// counter while it has no CPU number. With "hide", its area is not the C library's.
// build: gcc -O1 -pthread -static -D_GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/rseq.h>
#include <sys/syscall.h>

#include "check.h"

enum { THREADS = 2, UPDATES_FOR_PROGRESS = 200 };

static long per_cpu;
static atomic_long fallback, updates, hidden_count;
static atomic_bool done;
static bool insists, hides;
static struct rseq hidden_areas[THREADS];

// False if the sequence was aborted.
bool try_increment(volatile struct rseq *area, long *counter, int cpu);
__asm__(".data\n"
        ".balign 32\n"
        "descriptor: .long 0, 0\n"
        "    .quad begin, end - begin, aborted\n"
        ".text\n"
        "try_increment:\n"
        "    lea descriptor(%rip), %rax\n"
        "    mov %rax, 8(%rdi)\n"
        "begin:\n"
        "    cmp %edx, 4(%rdi)\n"
        "    jne aborted\n"
        "    mov (%rsi), %rax\n"
        "    .rept 10; pause; .endr\n"
        "    inc %rax\n"
        "    mov %rax, (%rsi)\n"
        "end:\n"
        "    mov $1, %eax\n"
        "    ret\n"
        "    .long 0x53053053\n"
        "aborted:\n"
        "    xor %eax, %eax\n"
        "    ret\n");

static volatile struct rseq *find_area(void)
{
    struct rseq *area = (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);

    if (hides) {
        CHECK(syscall(SYS_rseq, area, sizeof *area, RSEQ_FLAG_UNREGISTER, RSEQ_SIG) == 0);
        area = &hidden_areas[hidden_count++];
        CHECK(syscall(SYS_rseq, area, sizeof *area, 0, RSEQ_SIG) == 0);
    }
    return area;
}

static void *add(void *unused)
{
    volatile struct rseq *area = find_area();

    while (!done) {
        if (!insists && (int)area->cpu_id < 0)
            fallback++;
        else if (!try_increment(area, &per_cpu, (int)area->cpu_id_start))
            continue;
        updates++;
    }
    CHECK((int)area->cpu_id >= 0);
    return unused;
}

static void await_progress(void)
{
    for (long goal = updates + UPDATES_FOR_PROGRESS; updates < goal;)
        usleep(1000);
}

int main(int argc, char **argv)
{
    pthread_t threads[THREADS];
    cpu_set_t one;

    if (!__rseq_size)
        return 77;
    insists = argc > 1 && !strcmp(argv[1], "insist");
    hides = argc > 1 && !strcmp(argv[1], "hide");
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, add, NULL) == 0);
    while (hides && hidden_count < THREADS)
        await_progress();
    await_progress();
    say("ready");
    for (char byte; read(0, &byte, 1) == 1; say("progress"))
        await_progress();
    done = true;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK(per_cpu + fallback == updates);
    say("ok");
    return 0;
}
