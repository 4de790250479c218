// Threads that each do, over and over, something that attaching or detaching could upset, until
// the end of input. With an argument SIGTRAP is ignored; without, it has a handler.
// build: gcc -O1 -pthread -D_GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <sys/rseq.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "check.h"

enum { NAP_MICROSECONDS = 2000, GET_GS = 0x1004 };

static atomic_bool done;
static bool ignores_trap;
static _Thread_local volatile int handled;
static long by_cpu[CPU_SETSIZE];
static atomic_long committed;

static void on_signal(int number)
{
    handled = number;
}

static long microseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void nap(void)
{
    long began = microseconds();

    CHECK(usleep(NAP_MICROSECONDS) == 0);
    CHECK(microseconds() - began >= NAP_MICROSECONDS);
}

static void check_mask(int only)
{
    sigset_t mask;

    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    for (int number = 1; number < 32; number++)
        CHECK(sigismember(&mask, number) == (number == only));
}

static void set_mask(int only)
{
    sigset_t mask;

    sigemptyset(&mask);
    sigaddset(&mask, only);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

static void compute(void)
{
    long gs = -1;

    work(2000);
    CHECK(syscall(SYS_arch_prctl, GET_GS, &gs) == 0 && gs == 0);
}

static void *newborn(void *argument)
{
    check_mask(SIGUSR2);
    return argument;
}

static void make_thread(void)
{
    pthread_t thread;
    void *result;

    set_mask(SIGUSR2);
    CHECK(pthread_create(&thread, NULL, newborn, &thread) == 0);
    CHECK(pthread_join(thread, &result) == 0 && result == &thread);
    check_mask(SIGUSR2);
}

static void reap(pid_t child, int code)
{
    int status;

    CHECK(waitpid(child, &status, 0) == child && status == W_EXITCODE(code, 0));
    check_mask(SIGUSR2);
}

static void make_processes(void)
{
    set_mask(SIGUSR2);

    pid_t child = fork();
    if (child == 0) {
        check_mask(SIGUSR2);
        _exit(7);
    }
    reap(child, 7);
    child = vfork();
    if (child == 0) {
        execl("/bin/false", "false", NULL);
        _exit(2);
    }
    reap(child, 1);
    nap();
}

static void wait_for_nothing(void)
{
    struct epoll_event event;
    int epoll = epoll_create1(EPOLL_CLOEXEC);

    CHECK(epoll_wait(epoll, &event, 1, 2) == 0);
    CHECK(poll(NULL, 0, 2) == 0);
    close(epoll);
    nap();
}

static void suspend_until_signal(void)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGUSR1, ._sigev_un._tid = gettid()};
    timer_t timer;
    sigset_t none;

    set_mask(SIGUSR1);
    handled = 0;
    sigemptyset(&none);
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1000000}, NULL);
    CHECK(sigsuspend(&none) == -1 && errno == EINTR && handled == SIGUSR1);
    timer_delete(timer);
    check_mask(SIGUSR1);
}

static void keep_trap_pending(void)
{
    struct sigaction action;
    sigset_t pending;

    set_mask(SIGTRAP);
    handled = 0;
    raise(SIGTRAP);
    work(20);
    sigpending(&pending);
    CHECK(!handled && sigismember(&pending, SIGTRAP));
    check_mask(SIGTRAP);
    set_mask(SIGUSR2);
    CHECK(handled == (ignores_trap ? 0 : SIGTRAP));
    sigaction(SIGTRAP, NULL, &action);
    CHECK(action.sa_handler == (ignores_trap ? SIG_IGN : on_signal));
    nap();
}

static volatile struct rseq *rseq_area(void)
{
    return (struct rseq *)((char *)__builtin_thread_pointer() + __rseq_offset);
}

// Adds 1 to the counter of that CPU, slowly and with no lock. False if the sequence was aborted.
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
        "    .rept 20; pause; .endr\n"
        "    inc %rax\n"
        "    mov %rax, (%rsi)\n"
        "end:\n"
        "    mov $1, %eax\n"
        "    ret\n"
        "    .long 0x53053053\n"
        "aborted:\n"
        "    xor %eax, %eax\n"
        "    ret\n");

static void count_by_cpu(void)
{
    for (int i = 0; i < 500; i++) {
        int cpu = (int)rseq_area()->cpu_id;

        if (cpu >= 0)
            committed += try_increment(rseq_area(), &by_cpu[cpu], cpu);
    }
    nap();
}

static void (*const jobs[])(void) = {
    compute,           make_thread,  make_processes, wait_for_nothing, suspend_until_signal,
    keep_trap_pending, count_by_cpu, count_by_cpu,   count_by_cpu,
};
#define JOBS (sizeof jobs / sizeof *jobs)

static pthread_barrier_t started;

static void *repeat(void *job)
{
    bool had_rseq = (int)rseq_area()->cpu_id >= 0;

    pthread_barrier_wait(&started);
    while (!done)
        (*(void (**)(void))job)();
    CHECK(((int)rseq_area()->cpu_id >= 0) == had_rseq);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t threads[JOBS];

    (void)argv;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    ignores_trap = argc > 1;
    signal(SIGTRAP, ignores_trap ? SIG_IGN : on_signal);
    signal(SIGUSR1, on_signal);
    pthread_barrier_init(&started, NULL, JOBS + 1);
    for (size_t i = 0; i < JOBS; i++)
        CHECK(pthread_create(&threads[i], NULL, repeat, (void *)&jobs[i]) == 0);
    pthread_barrier_wait(&started);
    say("ready");
    await_end_of_input();
    done = true;
    for (size_t i = 0; i < JOBS; i++)
        pthread_join(threads[i], NULL);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++)
        committed -= by_cpu[cpu];
    CHECK(committed == 0);
    say("ok");
    return 0;
}
