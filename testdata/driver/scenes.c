// Small situations for the driver. The first argument names one; those that pass end with "ok".
// build: gcc -O1 -pthread -D_GNU_SOURCE -Wl,-z,now
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "filter.h"

enum { NOBODY = 65534, ROUNDS = 2000 };

static void *worker(void *unused)
{
    work(ROUNDS);
    return unused;
}

static void run_thread(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, worker, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void reap(void)
{
    int status;

    CHECK(wait(&status) > 0 && status == 0);
}

static void run_family(void)
{
    run_thread();
    if (fork() == 0) {
        work(ROUNDS);
        _exit(0);
    }
    reap();
}

// These wait for the end of input, each in a call that restarts in its own way.

static void *end_sleep(void *unused)
{
    await_end_of_input();
    say("ok");
    _exit(0);
    return unused;
}

// A second thread ends the process, so that the sleep lasts however slow the test is.
static void in_nanosleep(void)
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, end_sleep, NULL) == 0);
    say("ready");
    nanosleep(&(struct timespec){.tv_sec = 1000}, NULL);
    say("woken too soon");
}

static void in_read(void)
{
    say("ready");
    await_end_of_input();
}

static void in_poll(void)
{
    say("ready");
    CHECK(poll(&(struct pollfd){.events = POLLIN}, 1, 100000) == 1);
}

static void in_ppoll(void)
{
    sigset_t mask;

    sigfillset(&mask);
    say("ready");
    CHECK(ppoll(&(struct pollfd){.events = POLLIN}, 1, NULL, &mask) == 1);
    sigprocmask(SIG_BLOCK, NULL, &mask);
    CHECK(!sigismember(&mask, SIGINT) && !sigismember(&mask, SIGCHLD));
}

static void in_epoll_wait(void)
{
    struct epoll_event event = {.events = EPOLLIN};
    int epoll = epoll_create1(0);

    epoll_ctl(epoll, EPOLL_CTL_ADD, 0, &event);
    say("ready");
    CHECK(epoll_wait(epoll, &event, 1, -1) == 1);
}

static void in_read_with_trap_pending(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGTRAP);
    sigprocmask(SIG_BLOCK, &set, NULL);
    signal(SIGTRAP, SIG_IGN);
    raise(SIGTRAP);
    in_read();
    CHECK(sigpending(&set) == 0 && sigismember(&set, SIGTRAP));
}

static void in_vfork(void)
{
    if (vfork() == 0) {
        in_read();
        _exit(0);
    }
    reap();
}

static void *breed(void *unused)
{
    for (int alive = 0;; alive++) {
        if (fork() == 0)
            _exit(usleep(1000));
        if (alive > 4)
            reap();
    }
    return unused;
}

static void *wait_in_epoll(void *unused)
{
    in_epoll_wait();
    return unused;
}

// One thread keeps getting SIGCHLD, which the process ignores, while another waits.
static void children_end(void)
{
    pthread_t parent, waiter;
    sigset_t all;

    CHECK(pthread_create(&parent, NULL, breed, NULL) == 0);
    CHECK(pthread_create(&waiter, NULL, wait_in_epoll, NULL) == 0);
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_join(waiter, NULL);
}

static void *read_input(void *unused)
{
    await_end_of_input();
    return unused;
}

static void *outlast(void *elder)
{
    say("ready");
    pthread_join(*(pthread_t *)elder, NULL);
    usleep(10000); // until it is wholly gone

    char *code = mmap(NULL, 1, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, "\x0f\xc8\xc3", 3); // bswap eax; ret
    ((void (*)(void))code)();
    say("ok");
    _exit(0);
}

// The threads end oldest first, and the last one runs new code.
static void elders_end(void)
{
    static pthread_t elder, younger;

    CHECK(pthread_create(&elder, NULL, read_input, NULL) == 0);
    CHECK(pthread_create(&younger, NULL, outlast, &elder) == 0);
    syscall(SYS_exit, 0);
}

static void spin(void)
{
    say("ready");
    while (poll(&(struct pollfd){.events = POLLIN}, 1, 0) == 0)
        work(ROUNDS);
    await_end_of_input();
}

// The child goes on, and has the last word, after its parent has ended.
static void outlive(void)
{
    int ends[2];
    char byte;

    CHECK(pipe(ends) == 0);
    if (fork() != 0) {
        CHECK(read(ends[0], &byte, 1) == 1);
        _exit(0);
    }
    dprintf(1, "%d\n", getpid());
    CHECK(write(ends[1], "", 1) == 1);
    spin();
}

static void killed(void)
{
    work(ROUNDS);
    raise(SIGKILL);
}

static void non_dumpable(void)
{
    CHECK(prctl(PR_SET_DUMPABLE, 0) == 0);
    run_family();
}

static void other_user(void)
{
    CHECK(setuid(NOBODY) == 0);
    run_family();
}

static void ipc_namespace(void)
{
    if (unshare(CLONE_NEWIPC) < 0)
        _exit(77);
    run_family();
}

// The first call that sets up a cache is fatal.
static void install_filter(void)
{
    filter_call(SYS_shmat, ANY_ARGUMENT, SECCOMP_RET_KILL_PROCESS);
}

static void filtered(void)
{
    install_filter();
    run_family();
}

// The filter has the kernel pretend that a shadow stack is there, as few machines can give one.
static void shadow_stack(void)
{
    enum { ENABLE = 0x5001, SHADOW_STACK = 1 };

    filter_call(SYS_arch_prctl, ENABLE, SECCOMP_RET_ERRNO | 0);
    CHECK(syscall(SYS_arch_prctl, ENABLE, SHADOW_STACK) == 0);
    run_family();
}

static void affinity(void)
{
    cpu_set_t cpus;

    work(ROUNDS);
    CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (CPU_ISSET(cpu, &cpus))
            dprintf(1, "%d\n", cpu);
    }
}

static void stack_address(void)
{
    dprintf(1, "%p\n", __builtin_frame_address(0));
    run_family();
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)context;
    say(info->si_signo == SIGINT ? "interrupted" : "ok");
    _exit(info->si_signo == SIGINT ? 3 : 0);
}

static void handle(int number)
{
    sigaction(number, &(struct sigaction){.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO}, NULL);
}

static void handles_interrupt(void)
{
    handle(SIGINT);
    spin();
}

static void wild_jump(void)
{
    handle(SIGSEGV);
    __asm__ volatile("jmp *%0" : : "r"(0xdead000000000000));
}

// Locking a nop is an encoding that no CPU or decoder accepts.
static void bad_bytes(void)
{
    handle(SIGILL);
    __asm__ volatile(".byte 0xf0, 0x90");
}

#define SCENE(name) \
    {               \
#name, name \
    }
static const struct {
    const char *name;
    void (*play)(void);
} scenes[] = {
    SCENE(in_nanosleep),
    SCENE(in_read),
    SCENE(in_poll),
    SCENE(in_ppoll),
    SCENE(in_epoll_wait),
    SCENE(in_vfork),
    SCENE(spin),
    SCENE(outlive),
    SCENE(killed),
    SCENE(non_dumpable),
    SCENE(other_user),
    SCENE(ipc_namespace),
    SCENE(filtered),
    SCENE(shadow_stack),
    SCENE(affinity),
    SCENE(stack_address),
    SCENE(run_family),
    SCENE(handles_interrupt),
    SCENE(wild_jump),
    SCENE(bad_bytes),
    SCENE(elders_end),
    SCENE(children_end),
    SCENE(in_read_with_trap_pending),
};

int main(int argc, char **argv)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (size_t i = 0; argc > 1 && i < sizeof scenes / sizeof *scenes; i++) {
        if (!strcmp(argv[1], scenes[i].name)) {
            scenes[i].play();
            say("ok");
            return 0;
        }
    }
    return 2;
}
