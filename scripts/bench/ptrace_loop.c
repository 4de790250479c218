// The least that a single-stepping tracer can do: the yardstick for the step engine.
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    struct user_regs_struct registers;
    int status;

    if (argc < 2)
        return 2;

    pid_t child = fork();
    if (child == 0) {
        ptrace(PTRACE_TRACEME, 0, NULL, NULL);
        execv(argv[1], argv + 1);
        _exit(127);
    }
    while (waitpid(child, &status, 0) == child) {
        if (!WIFSTOPPED(status))
            return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
        ptrace(PTRACE_GETREGS, child, NULL, &registers);
        ptrace(PTRACE_SINGLESTEP, child, NULL, NULL);
    }
    return 1;
}
