// Ways to wait, chosen by name. Each checks what POSIX promises of it, and prints the time that it
// took, which differs unless the run repeats to the instruction.
// build: gcc -O1 -pthread -static
#define _GNU_SOURCE
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>
#include <unistd.h>

#define MILLISECOND 1000000L
#define HOUR (3600 * 1000 * MILLISECOND)

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER, other = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static volatile int turn, handled;
static volatile siginfo_t last;
static int ends[2];

static long now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static void handle(int signal, siginfo_t *info, void *context)
{
    last = *info;
    handled++;
}

static void catch_signal(int signal, int flags)
{
    sigaction(signal, &(struct sigaction){.sa_sigaction = handle, .sa_flags = SA_SIGINFO | flags},
              NULL);
}

static pthread_t start(void *(*work)(void *))
{
    pthread_t thread;

    assert(pthread_create(&thread, NULL, work, NULL) == 0);
    return thread;
}

static int status_of(pid_t child, int options)
{
    int status;

    assert(waitpid(child, &status, options) == child);
    return status;
}

static void *take_odd_turns(void *unused)
{
    for (int i = 1; i < 6; i += 2) {
        while (turn != i)
            __builtin_ia32_pause();
        turn++;
    }
    return unused;
}

static void spin(void)
{
    pthread_t thread = start(take_odd_turns);

    for (int i = 0; i < 6; i += 2) {
        while (turn != i)
            continue;
        turn++;
    }
    pthread_join(thread, NULL);
}

static void *signal_later(void *unused)
{
    sleep(60);
    pthread_mutex_lock(&mutex);
    pthread_cond_signal(&condition);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void conditions(void)
{
    struct timespec until;
    long began = now();

    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += 3600;
    pthread_mutex_lock(&mutex);
    pthread_t thread = start(signal_later);
    assert(pthread_cond_timedwait(&condition, &mutex, &until) == 0);
    assert((now() - began) / (1000 * MILLISECOND) == 60);
    assert(pthread_cond_timedwait(&condition, &mutex, &until) == ETIMEDOUT);
    assert(now() - began >= HOUR && now() - began < HOUR + MILLISECOND);
    pthread_join(thread, NULL);
}

static void pipes(void)
{
    static char bytes[300000];
    size_t total = 0;

    assert(pipe(ends) == 0);
    pid_t child = fork();
    if (!child)
        _exit(write(ends[1], bytes, sizeof bytes) != sizeof bytes);
    close(ends[1]);
    for (ssize_t got; (got = read(ends[0], bytes, 50000)) > 0;)
        total += got;
    assert(total == sizeof bytes && status_of(child, 0) == 0);
}

static void *write_later(void *unused)
{
    sleep(5);
    assert(write(ends[1], "x", 1) == 1);
    return unused;
}

static void polls(void)
{
    int set = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};
    struct timeval rest = {1, 0};
    fd_set readable = {0};

    assert(pipe(ends) == 0 && epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &event) == 0);
    pthread_t thread = start(write_later);
    FD_SET(ends[0], &readable);
    assert(select(ends[0] + 1, &readable, NULL, NULL, &rest) == 0);
    assert(!FD_ISSET(ends[0], &readable) && !rest.tv_sec && !rest.tv_usec);
    assert(poll(&(struct pollfd){ends[0], POLLIN}, 1, 1000) == 0);
    assert(epoll_wait(set, &event, 1, 1000) == 0);
    assert(epoll_wait(set, &event, 1, 60000) == 1);
    pthread_join(thread, NULL);
}

static void timers(void)
{
    struct timespec rest;
    timer_t timer;
    sigset_t none, alarms;

    catch_signal(SIGALRM, SA_RESTART);
    alarm(10);
    assert(nanosleep(&(struct timespec){100, 0}, &rest) < 0 && errno == EINTR);
    assert(handled == 1 && rest.tv_sec == 90 && last.si_code == SI_KERNEL);

    catch_signal(SIGPROF, 0);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 3}, NULL);
    while (handled < 2)
        continue;

    sigemptyset(&none);
    sigemptyset(&alarms);
    sigaddset(&alarms, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarms, NULL);
    assert(ppoll(NULL, 0, &(struct timespec){1, 0}, &none) == 0);
    assert(timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0);
    assert(timer_settime(timer, 0, &(struct itimerspec){{1, 0}, {1, 0}}, NULL) == 0);
    usleep(3500000);
    assert(handled == 2);
    sigsuspend(&none);
    assert(handled == 3 && last.si_code == SI_TIMER && last.si_overrun == 2);
}

static void timer_descriptor(void)
{
    int timer = timerfd_create(CLOCK_MONOTONIC, 0);
    unsigned long expirations;

    assert(timerfd_settime(timer, 0, &(struct itimerspec){{0, 2 * MILLISECOND}, {0, MILLISECOND}},
                           NULL) == 0);
    assert(read(timer, &expirations, sizeof expirations) > 0 && expirations >= 1);
    usleep(6500);
    assert(read(timer, &expirations, sizeof expirations) > 0 && expirations >= 3);
}

static void *read_restarted(void *unused)
{
    char byte;

    assert(read(ends[0], &byte, 1) == 1 && handled == 2);
    return unused;
}

static void signals(void)
{
    pid_t parent = getpid(), child;
    struct signalfd_siginfo taken;
    sigset_t ended;

    sigemptyset(&ended);
    sigaddset(&ended, SIGCHLD);
    sigprocmask(SIG_BLOCK, &ended, NULL);
    catch_signal(SIGUSR1, SA_RESTART);
    if (!(child = fork())) {
        sleep(1);
        assert(getppid() == parent && kill(parent, SIGUSR1) == 0);
        sleep(3600);
        _exit(0);
    }
    pause();
    assert(handled == 1 && last.si_pid == child);
    kill(child, SIGSTOP);
    assert(WIFSTOPPED(status_of(child, WUNTRACED)));
    kill(child, SIGCONT);
    assert(WIFCONTINUED(status_of(child, WCONTINUED)));
    kill(child, SIGKILL);
    assert(WTERMSIG(status_of(child, 0)) == SIGKILL);
    assert(read(signalfd(-1, &ended, 0), &taken, sizeof taken) > 0 && taken.ssi_pid == child);

    assert(pipe(ends) == 0);
    pthread_t thread = start(read_restarted);
    sleep(1);
    assert(pthread_kill(thread, SIGUSR1) == 0);
    write_later(NULL);
    pthread_join(thread, NULL);
}

static void *lock_and_end(void *unused)
{
    assert(pthread_mutex_lock(&mutex) == 0);
    return unused;
}

static void *add_under_lock(void *unused)
{
    for (int i = 0; i < 5; i++) {
        assert(pthread_mutex_lock(&other) == 0);
        int seen = turn;
        sched_yield();
        turn = seen + 1;
        assert(pthread_mutex_unlock(&other) == 0);
    }
    return unused;
}

// The kernel reads the owner's id in these two kinds.
static void owned_mutexes(void)
{
    pthread_mutexattr_t robust, inheriting;

    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&mutex, &robust);
    pthread_join(start(lock_and_end), NULL);
    assert(pthread_mutex_lock(&mutex) == EOWNERDEAD);

    pthread_mutexattr_init(&inheriting);
    pthread_mutexattr_setprotocol(&inheriting, PTHREAD_PRIO_INHERIT);
    pthread_mutex_init(&other, &inheriting);
    pthread_t first = start(add_under_lock), second = start(add_under_lock);
    add_under_lock(NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
    assert(turn == 15);
}

static void *exec_nothing(void *unused)
{
    execl("/proc/self/exe", "waits", "nothing", NULL);
    return unused;
}

static void processes(void)
{
    char *arguments[] = {"waits", "nothing", NULL}, path[64];
    pid_t child;

    snprintf(path, sizeof path, "/proc/%d/task/%d/exe", getpid(), gettid());
    assert(posix_spawn(&child, path, NULL, NULL, arguments, NULL) == 0 && status_of(child, 0) == 0);
    if (!(child = fork())) {
        start(take_odd_turns);
        pthread_join(start(exec_nothing), NULL);
    }
    assert(status_of(child, 0) == 0);
    if (!(child = fork())) {
        start(take_odd_turns);
        start(signal_later);
        abort();
    }
    assert(WTERMSIG(status_of(child, 0)) == SIGABRT);
}

static void files(void)
{
    struct stat first, second;
    char *block = mmap(NULL, 4 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    printf("%p %p\n", block, mremap(block, 4 << 20, 8 << 20, MREMAP_MAYMOVE));
    assert(mkdir("made", 0700) == 0 && chdir("made") == 0);
    assert(fstat(creat("b", 0600), &first) == 0 && fstat(creat("a", 0600), &second) == 0);
    assert(first.st_ino != second.st_ino && time(NULL) - first.st_mtime <= 1);
    printf("%lu %ld\n", second.st_ino, second.st_mtim.tv_nsec);

    DIR *directory = opendir(".");
    for (struct dirent *entry; (entry = readdir(directory));)
        printf("%s %lu\n", entry->d_name, entry->d_ino);
    assert(unlink("a") == 0 && unlink("b") == 0 && rmdir("../made") == 0);
}

static void *lock_in_reverse(void *unused)
{
    pthread_mutex_lock(&other);
    pthread_mutex_lock(&mutex);
    return unused;
}

static void deadlock(void)
{
    fprintf(stderr, "%p %p\n", (void *)&other, (void *)&mutex);
    pthread_mutex_lock(&mutex);
    start(lock_in_reverse);
    sleep(1);
    pthread_mutex_lock(&other);
}

static void *read_input(void *unused)
{
    struct pollfd input = {0, POLLIN};

    assert(poll(&input, 1, 100000) == 1);
    turn = 1;
    return unused;
}

// The main thread's loop makes no system call.
static void outside(void)
{
    start(read_input);
    usleep(1000);
    puts("waiting");
    fflush(stdout);
    while (!turn)
        continue;
}

int main(int argc, char **argv)
{
#define WAY(name)   \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {WAY(spin),    WAY(conditions),    WAY(pipes),
                WAY(polls),   WAY(timers),        WAY(timer_descriptor),
                WAY(signals), WAY(owned_mutexes), WAY(processes),
                WAY(files),   WAY(deadlock),      WAY(outside)};
    long began = now();

    for (size_t i = 0; argc > 1 && i < sizeof ways / sizeof *ways; i++) {
        if (strcmp(argv[1], ways[i].name) == 0) {
            ways[i].run();
            printf("ok after %ld ns\n", now() - began);
        }
    }
    return 0;
}
