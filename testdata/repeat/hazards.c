// Things that a repeatable run has to fix or else to name, chosen by name.
// build: gcc -O1 -pthread -static
#define _GNU_SOURCE
#include <assert.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static int ends[2];
static char bytes[100000];
static volatile int polls_ended;

// The thread is asleep by the time this returns, since a second of virtual time has passed.
static pthread_t start(void *(*work)(void *))
{
    pthread_t thread;

    assert(pthread_create(&thread, NULL, work, NULL) == 0);
    sleep(1);
    return thread;
}

static void *take_word(void *unused)
{
    char word[8];

    assert(read(ends[0], word, sizeof word) == sizeof word);
    return unused;
}

static void give_word(void)
{
    assert(write(ends[1], &(long){1}, sizeof(long)) == sizeof(long));
    sleep(1);
}

static void *poll_input(void *unused)
{
    poll(&(struct pollfd){ends[0], POLLIN}, 1, -1);
    polls_ended++;
    return unused;
}

static void *epoll_input(void *unused)
{
    int set = epoll_create1(0);
    struct epoll_event event = {.events = EPOLLIN};

    assert(epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &event) == 0);
    assert(epoll_wait(set, &event, 1, 100000) == 1);
    polls_ended++;
    return unused;
}

// The first word goes to the reader, and the second to its rival.
static void pipe_with(void *(*rival)(void *))
{
    assert(pipe(ends) == 0);
    start(take_word);
    start(rival);
    give_word();
    assert(polls_ended == 0);
    give_word();
    assert(polls_ended == (rival != take_word));
}

static void read_and_poll(void)
{
    pipe_with(poll_input);
}

static void read_and_epoll(void)
{
    pipe_with(epoll_input);
}

static void readers_in_line(void)
{
    pipe_with(take_word);
}

static void *take_signal(void *unused)
{
    assert(read(ends[0], bytes, sizeof bytes) > 0);
    return unused;
}

static void polled_signal(void)
{
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    sigprocmask(SIG_BLOCK, &set, NULL);
    ends[0] = signalfd(-1, &set, 0);
    start(take_signal);
    start(poll_input);
    kill(getpid(), SIGUSR1);
    sleep(1);
}

static void event_readers(void)
{
    ends[0] = ends[1] = eventfd(0, 0);
    start(take_word);
    start(take_word);
    give_word();
}

static void *wait_for_any(void *unused)
{
    wait(NULL);
    return unused;
}

static void child_waiters(void)
{
    if (!fork())
        _exit(sleep(10));
    start(wait_for_any);
    start(wait_for_any);
    sleep(10);
}

static void *take_all(void *unused)
{
    while (read(ends[0], bytes, sizeof bytes) > 0)
        continue;
    return unused;
}

static void long_message(void)
{
    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    start(take_all);
    assert(write(ends[1], bytes, sizeof bytes) == sizeof bytes);
    sleep(1);
}

// Polls the pipes of a child that ends, and prints how many were closed at the first look.
static void watch_child(int signal)
{
    struct pollfd pipes[100];

    for (int i = 0; i < 100; i++) {
        assert(pipe(ends) == 0);
        pipes[i] = (struct pollfd){ends[0], POLLIN};
    }
    if (!fork()) {
        sleep(1);
        _exit(raise(signal));
    }
    for (int i = 0; i < 100; i++)
        close(pipes[i].fd + 1);
    printf("%d\n", poll(pipes, 100, -1));
}

static void child_exits(void)
{
    watch_child(0);
}

static void child_dies(void)
{
    watch_child(SIGTERM);
}

static void group_kill(void)
{
    pid_t group = 0;

    for (int i = 0; i < 2; i++) {
        pid_t child = fork();

        if (!child)
            _exit(pause());
        group = group ? group : child;
        assert(setpgid(child, group) == 0);
    }
    assert(killpg(group, SIGKILL) == 0 && wait(NULL) > 0 && wait(NULL) > 0);
}

// No process can have this id, but it is not one of the run's.
static void outsider(void)
{
    assert(kill(4999999, 0) < 0);
}

static void bound_socket(void)
{
    struct sockaddr_in address = {AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};

    assert(bind(socket(AF_INET, SOCK_DGRAM, 0), (struct sockaddr *)&address, sizeof address) == 0);
}

static void socket_timeout(void)
{
    struct timeval limit = {0, 1000};

    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    assert(setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) == 0);
}

static void link_to_pipe(void)
{
    assert(pipe(ends) == 0 && dup2(ends[0], 9) == 9);
    assert(readlink("/proc/self/exe", bytes, 4096) > 0);
    assert(readlink("/proc/self/fd/9", bytes, 4096) > 0);
}

static void owners(void)
{
    struct flock lock = {.l_type = F_WRLCK};
    struct ucred peer;
    int file = creat("locked", 0600), status;

    assert(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    assert(getsockopt(ends[0], SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0);
    assert(fcntl(ends[0], F_SETOWN, getpid()) == 0 && fcntl(file, F_SETLK, &lock) == 0);
    assert(peer.pid == getpid() && fcntl(ends[0], F_GETOWN) == getpid());
    if (!fork())
        _exit(fcntl(file, F_GETLK, &lock) != 0 || lock.l_pid != getppid());
    assert(wait(&status) > 0 && status == 0);
    assert(prctl(0x41555856, bytes, 512, 0, 0) < 0); // PR_GET_AUXV, which Linux 5.10 lacks
}

static void *replace_with_pipe(void *unused)
{
    assert(pipe(ends) == 0 && dup2(ends[0], 9) == 9);
    sleep(5);
    give_word();
    return unused;
}

// Each read from descriptor 9 that needs attention follows two that need none.
static void reused_descriptor(void)
{
    long word;

    assert(dup2(open("/dev/zero", O_RDONLY), 9) == 9);
    assert(read(9, &word, 8) == 8 && read(9, &word, 8) == 8 && word == 0);
    assert(dup2(open("/dev/urandom", O_RDONLY), 9 + 256) == 9 + 256);
    assert(read(9 + 256, &word, 8) == 8);
    printf("%lx\n", word);
    assert(close(9) == 0 && fcntl(9 + 256, F_DUPFD, 9) == 9 && read(9, &word, 8) == 8);
    printf("%lx\n", word);

    assert(dup2(open("/dev/zero", O_RDONLY), 9) == 9);
    assert(read(9, &word, 8) == 8 && read(9, &word, 8) == 8);
    start(replace_with_pipe);
    assert(read(9, &word, 8) == 8 && word == 1);
}

// Writes more than a pipe holds to standard output, and never blocks in `write`.
static void polled_output(void)
{
    fputs("started\n", stderr);
    for (int i = 0; i < 50; i++) {
        assert(poll(&(struct pollfd){1, POLLOUT}, 1, -1) == 1);
        assert(write(1, bytes, 4096) == 4096);
    }
}

static void unread_output(void)
{
    fcntl(1, F_SETFL, O_NONBLOCK);
    while (write(1, bytes, 4096) > 0)
        continue;
}

int main(int argc, char **argv)
{
#define CASE(name)  \
    {               \
#name, name \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {CASE(read_and_poll),     CASE(read_and_epoll), CASE(readers_in_line),
                 CASE(polled_signal),     CASE(event_readers),  CASE(child_waiters),
                 CASE(long_message),      CASE(child_exits),    CASE(child_dies),
                 CASE(group_kill),        CASE(outsider),       CASE(bound_socket),
                 CASE(socket_timeout),    CASE(link_to_pipe),   CASE(owners),
                 CASE(reused_descriptor), CASE(polled_output),  CASE(unread_output)};

    for (size_t i = 0; argc > 1 && i < sizeof cases / sizeof *cases; i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            cases[i].run();
            return 0;
        }
    }
    return 2;
}
