// Another C library's start-up, threads and formatting.
// build: musl-gcc -O1 -static
#include <pthread.h>
#include <stdio.h>

static void *report(void *name)
{
    printf("%s %.3f\n", (char *)name, 22.0 / 7);
    return NULL;
}

int main(void)
{
    static char name[] = "musl";
    pthread_t thread;

    pthread_create(&thread, NULL, report, name);
    pthread_join(thread, NULL);
    return 3;
}
