// Usage: killer fork|thread|exec ROUNDS
// Kills a worker at a random moment of what it keeps doing, and then waits for the end of a pipe
// that all its descendants hold. One that a tracer has left stopped never closes it.
// With no rounds, it is only the worker, for a tracer to attach to.
// build: gcc -O1 -pthread -static -D_GNU_SOURCE
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "check.h"

static void *nothing(void *unused)
{
    return unused;
}

static void *idle(void *unused)
{
    pause();
    return unused;
}

static void *exec_again(void *unused)
{
    execl("/proc/self/exe", "killer", "exec", NULL);
    return unused;
}

static _Noreturn void be_worker(const char *job)
{
    for (pthread_t thread;;) {
        if (!strcmp(job, "fork")) {
            if (fork() == 0)
                _exit(0);
            wait(NULL);
        } else if (!strcmp(job, "thread")) {
            CHECK(pthread_create(&thread, NULL, nothing, NULL) == 0);
            pthread_join(thread, NULL);
        } else {
            CHECK(pthread_create(&thread, NULL, idle, NULL) == 0);
            CHECK(pthread_create(&thread, NULL, exec_again, NULL) == 0);
            pause();
        }
    }
}

static void kill_one(const char *job)
{
    int ends[2];
    char byte;

    CHECK(pipe(ends) == 0);

    pid_t worker = fork();
    if (worker == 0) {
        CHECK(write(ends[1], "", 1) == 1);
        be_worker(job);
    }
    close(ends[1]);
    CHECK(read(ends[0], &byte, 1) == 1);
    usleep(rand() % 3000);
    kill(worker, SIGKILL);
    if (rand() % 2) { // a second one takes it out of the stop that the first has led to
        usleep(rand() % 100);
        kill(worker, SIGKILL);
    }
    CHECK(poll(&(struct pollfd){ends[0], POLLIN, 0}, 1, 30000) == 1);
    close(ends[0]);
    while (wait(NULL) > 0)
        continue;
}

int main(int argc, char **argv)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (argc == 2)
        be_worker(argv[1]);
    CHECK(argc == 3 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0);
    for (int rounds = atoi(argv[2]); rounds--;)
        kill_one(argv[1]);
    say("ok");
    return 0;
}
