// After the main thread has exited, another thread can still map and run new code
// and decides the exit status of the process.
// counts: vary with timing
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

static pthread_t main_thread;

static void *outlive_main(void *unused)
{
    static const unsigned char return_42[] = {0xb8, 42, 0, 0, 0, 0xc3}; // mov $42, %eax; ret
    void *result = NULL;

    if (pthread_join(main_thread, &result) != 0 || result != &main_thread) {
        puts("could not join the main thread");
        exit(1);
    }
    void *code = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(code, return_42, sizeof return_42);
    mprotect(code, 4096, PROT_READ | PROT_EXEC);
    if (((int (*)(void))code)() != 42) {
        puts("the new code returned the wrong value");
        exit(1);
    }
    puts("ok");
    exit(0);
}

int main(void)
{
    pthread_t thread;

    main_thread = pthread_self();
    pthread_create(&thread, NULL, outlive_main, NULL);
    pthread_exit(&main_thread);
}
