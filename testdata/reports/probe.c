// Shows what it was started with, or ends in a given way. It is static, and so quick to step.
// build: gcc -O1 -static -D_GNU_SOURCE
#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/personality.h>
#include <unistd.h>

// One bit for each of the first seven.
static int open_descriptors(void)
{
    int set = 0;

    for (int descriptor = 0; descriptor < 7; descriptor++)
        set |= (fcntl(descriptor, F_GETFD) >= 0) << descriptor;
    return set;
}

static void show(const char *what)
{
    cpu_set_t cpus;

    if (strcmp(what, "pid") == 0)
        printf("%d\n", getpid());
    if (strcmp(what, "aslr") == 0)
        puts(personality(0xffffffff) & ADDR_NO_RANDOMIZE ? "off" : "on");
    if (strcmp(what, "sigpipe") == 0)
        puts(signal(SIGPIPE, SIG_DFL) == SIG_DFL ? "default" : "ignored");
    if (strcmp(what, "cpus") == 0 && !sched_getaffinity(0, sizeof cpus, &cpus))
        printf("%d of which %d\n", CPU_COUNT(&cpus), sched_getcpu());
    for (char **variable = environ; strcmp(what, "environment") == 0 && *variable; variable++)
        puts(*variable);
    if (strcmp(what, "directory") == 0) {
        DIR *directory = opendir(".");

        for (struct dirent *entry; directory && (entry = readdir(directory));)
            puts(entry->d_name);
    }
}

int main(int argc, char **argv)
{
    const char *what = argc > 1 ? argv[1] : "";
    int number = argc > 2 ? atoi(argv[2]) : 0;

    if (strcmp(what, "descriptors") == 0)
        return open_descriptors();
    if (strcmp(what, "kill") == 0)
        kill(getpid(), number);
    if (strcmp(what, "spin") == 0) {
        puts("spinning");
        fflush(stdout);
        for (;;)
            __builtin_ia32_pause();
    }
    show(what);
    return number;
}
