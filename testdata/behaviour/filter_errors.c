// A seccomp filter can fail a call with the errors that otherwise mean "restart it".
// build: gcc -O1 -static
#include <sys/epoll.h>
#include <sys/uio.h>

#include "../driver/filter.h"

int main(void)
{
    struct epoll_event event;
    sigset_t mask = {0};

    filter_call(SYS_readv, ANY_ARGUMENT, SECCOMP_RET_ERRNO | EINTR);
    CHECK(readv(0, NULL, 0) == -1 && errno == EINTR);
    filter_call(SYS_epoll_pwait, ANY_ARGUMENT, SECCOMP_RET_ERRNO | EINTR);
    CHECK(epoll_pwait(0, &event, 1, 0, &mask) == -1 && errno == EINTR);
    for (int error = 512; error <= 516; error++) {
        filter_call(SYS_munmap, error, SECCOMP_RET_ERRNO | error);
        CHECK(syscall(SYS_munmap, error, 0) == -1 && errno == error);
        work(100);
    }
    say("ok");
    return 0;
}
