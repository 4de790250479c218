// A second thread that pauses 300 times, and a child process that pauses 500 times.
// build: gcc -O1 -g -static -pthread
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

static void *spin(void *rounds)
{
    for (int i = 0; i < *(int *)rounds; i++)
        __builtin_ia32_pause();
    return NULL;
}

int main(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, spin, &(int){300});
    pthread_join(thread, NULL);
    if (fork() == 0)
        spin(&(int){500});
    else
        wait(NULL);
    return 0;
}
