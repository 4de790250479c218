// A thread in each call that signal(7) lists as failing with EINTR after a stop. At the end of
// input, each is given what it waits for, and must get it.
// build: gcc -O1 -pthread -static -D_GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/prctl.h>
#include <sys/sem.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>

#include "check.h"

static const struct timespec long_time = {.tv_sec = 200};
static int empty[2], full[2], epoll, semaphores, queue, idle_listener, busy_listener;
static char byte;
static struct iovec vector = {&byte, 1};
static sigset_t awaited;

static int with_timeouts(int socket)
{
    struct timeval timeout = {.tv_sec = long_time.tv_sec};

    CHECK(setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout) == 0);
    CHECK(setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout) == 0);
    return socket;
}

// With the backlog of 0, it holds one connection.
static int make_listener(void)
{
    int listener = with_timeouts(socket(AF_UNIX, SOCK_STREAM, 0));

    CHECK(bind(listener, &(struct sockaddr){AF_UNIX, ""}, sizeof(sa_family_t)) == 0);
    CHECK(listen(listener, 0) == 0);
    return listener;
}

static int connect_to(int listener)
{
    struct sockaddr_un address;
    socklen_t size = sizeof address;

    getsockname(listener, (struct sockaddr *)&address, &size);
    return connect(with_timeouts(socket(AF_UNIX, SOCK_STREAM, 0)), (struct sockaddr *)&address,
                   size);
}

static long wait_for_socket(int which)
{
    struct mmsghdr messages = {.msg_hdr = {.msg_iov = &vector, .msg_iovlen = 1}};

    switch (which) {
    case 0:
        return read(empty[0], &byte, 1);
    case 1:
        return recv(empty[0], &byte, 1, 0);
    case 2:
        return recvmsg(empty[0], &messages.msg_hdr, 0);
    case 3:
        return recvmmsg(empty[0], &messages, 1, 0, NULL);
    case 4:
        return preadv2(empty[0], &vector, 1, -1, 0);
    case 5:
        return send(full[0], &byte, 1, 0);
    case 6:
        return sendmsg(full[0], &messages.msg_hdr, 0);
    case 7:
        return pwritev2(full[0], &vector, 1, -1, 0);
    case 8:
        return accept(idle_listener, NULL, NULL);
    default:
        return connect_to(busy_listener);
    }
}

enum { SOCKET_WAITS = 10, WAITS = SOCKET_WAITS + 6 };

static long wait_for(int which)
{
    struct epoll_event event;
    struct sembuf down = {.sem_op = -1};
    long message[2];

    switch (which - SOCKET_WAITS) {
    case 0:
        return epoll_wait(epoll, &event, 1, 200000);
    case 1:
        return epoll_pwait(epoll, &event, 1, -1, &awaited);
    case 2:
        return syscall(SYS_semop, semaphores, &down, 1);
    case 3:
        return semtimedop(semaphores, &down, 1, &long_time);
    case 4:
        return sigtimedwait(&awaited, NULL, &long_time);
    case 5:
        return msgrcv(queue, message, 1, 0, 0);
    default:
        return wait_for_socket(which);
    }
}

static void *waiter(void *which)
{
    if (wait_for((int)(long)which) < 0)
        dprintf(1, "wait %ld failed: %m\n", (long)which);
    return NULL;
}

static void prepare(void)
{
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, empty) == 0);
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, full) == 0);
    with_timeouts(empty[0]);
    while (send(with_timeouts(full[0]), &byte, 1, MSG_DONTWAIT) == 1)
        continue;
    idle_listener = make_listener();
    busy_listener = make_listener();
    CHECK(connect_to(busy_listener) == 0);
    epoll = epoll_create1(0);
    epoll_ctl(epoll, EPOLL_CTL_ADD, 0, &(struct epoll_event){.events = EPOLLIN});
    semaphores = semget(IPC_PRIVATE, 1, 0600);
    queue = msgget(IPC_PRIVATE, 0600);
    sigaddset(&awaited, SIGUSR1);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
}

static void satisfy(void)
{
    static char bytes[1 << 16];

    CHECK(write(empty[1], bytes, SOCKET_WAITS) == SOCKET_WAITS);
    while (recv(full[1], bytes, sizeof bytes, MSG_DONTWAIT) > 0)
        continue;
    CHECK(connect_to(idle_listener) == 0 && accept(busy_listener, NULL, NULL) >= 0);
    CHECK(semop(semaphores, &(struct sembuf){.sem_op = 2}, 1) == 0);
    CHECK(msgsnd(queue, (long[2]){1}, 1, 0) == 0);
    kill(getpid(), SIGUSR1);
}

int main(void)
{
    pthread_t threads[WAITS];

    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    prepare();
    for (long i = 0; i < WAITS; i++)
        CHECK(pthread_create(&threads[i], NULL, waiter, (void *)i) == 0);
    say("ready");
    await_end_of_input();
    satisfy();
    for (long i = 0; i < WAITS; i++)
        pthread_join(threads[i], NULL);
    semctl(semaphores, 0, IPC_RMID);
    msgctl(queue, IPC_RMID, NULL);
    say("ok");
    return 0;
}
