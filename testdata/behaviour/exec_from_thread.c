// When a thread other than the main one calls exec, the new image takes over the process id.
// counts: vary with timing
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *exec_self(void *program)
{
    char pid[16];

    snprintf(pid, sizeof pid, "%d", getpid());
    execl(program, program, pid, NULL);
    return NULL;
}

int main(int argc, char **argv)
{
    pthread_t thread;

    if (argc == 1) {
        pthread_create(&thread, NULL, exec_self, argv[0]);
        pthread_join(thread, NULL);
        puts("exec failed");
        return 1;
    }
    if (getpid() != atoi(argv[1]) || gettid() != getpid()) {
        printf("pid was %s, now pid %d and tid %d\n", argv[1], getpid(), gettid());
        return 1;
    }
    puts("ok");
    return 0;
}
