// A child goes on with its parent's stack, and a new image begins again.
// stack: main 4
// stack: main;forks 1
// stack: main;forks;child 1
// stack: main;forks;leaf 2
// stack: main;vforks 1
// stack: main;vforks;replace 1
// stack: main;vforks;leaf 1
// stack: main;spawns 1
// stack: main;spawns;leaf 1
// stack: main;replace 1
// stack: main;again 3
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "shape.h"

static char *command[] = {"", "again", NULL};

FUNCTION void child(void)
{
    _exit(0);
}

FUNCTION void replace(void)
{
    execv(command[0], command);
}

FUNCTION void forks(void)
{
    pid_t pid = fork();

    leaf();
    if (!pid)
        child();
    wait(NULL);
}

FUNCTION void vforks(void)
{
    if (!vfork())
        replace();
    wait(NULL);
    leaf();
}

FUNCTION void spawns(void)
{
    pid_t pid;

    posix_spawn(&pid, command[0], NULL, NULL, command, (char *[]){NULL});
    wait(NULL);
    leaf();
}

FUNCTION int again(void)
{
    return sink;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return again();
    command[0] = argv[0];
    forks();
    vforks();
    spawns();
    replace();
    return 1;
}
