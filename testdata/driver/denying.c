// Usage: denying CALL FIRST_ARGUMENT ERRNO COMMAND...
// Runs a command for which that system call gives that errno, or is fatal if the errno is -1.
// build: gcc -O1 -static
#include <stdlib.h>

#include "filter.h"

int main(int argc, char **argv)
{
    CHECK(argc > 4);

    int error = atoi(argv[3]);
    filter_call(atol(argv[1]), atoi(argv[2]),
                error < 0 ? SECCOMP_RET_KILL_PROCESS : SECCOMP_RET_ERRNO | error);
    return execvp(argv[4], argv + 4);
}
