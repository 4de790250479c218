// A program that traces its child, which asks for that ("traceme") or not ("attach").
// build: gcc -O1 -static
#include <signal.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "check.h"

int main(int argc, char **argv)
{
    int status, asks = argc > 1 && !strcmp(argv[1], "traceme");
    pid_t child = fork();

    if (child == 0) {
        CHECK(!asks || (ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0 && raise(SIGSTOP) == 0));
        for (;;)
            work(100);
    }
    CHECK(asks || ptrace(PTRACE_ATTACH, child, NULL, NULL) == 0);
    CHECK(waitpid(child, &status, 0) == child && WIFSTOPPED(status));
    CHECK(ptrace(PTRACE_PEEKDATA, child, &argc, NULL) != -1);
    CHECK(kill(child, SIGKILL) == 0 && waitpid(child, &status, 0) == child);
    say("ok");
    return 0;
}
