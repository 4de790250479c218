// After a job control stop, epoll_wait fails with EINTR even with no handler, as signal(7) says.
// counts: vary with timing
#include <signal.h>
#include <sys/epoll.h>
#include <sys/wait.h>

#include "../driver/check.h"

int main(void)
{
    struct epoll_event event;
    int status, epoll = epoll_create1(0);
    pid_t child = fork();

    if (child == 0)
        _exit(epoll_wait(epoll, &event, 1, -1) == -1 && errno == EINTR ? 0 : 1);

    // The first stops may come before the child waits.
    for (int attempts = 0; attempts < 500; attempts++) {
        usleep(20000);
        kill(child, SIGSTOP);
        CHECK(waitpid(child, &status, WUNTRACED) == child);
        if (!WIFSTOPPED(status))
            break;
        kill(child, SIGCONT);
    }
    kill(child, SIGKILL);
    CHECK(status == 0);
    say("ok");
    return 0;
}
