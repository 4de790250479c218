// Usage: loader HOW LIBRARY...
// Calls work() in each library. HOW is "plain"; "delete", to delete it afterwards; "memfd", to load
// a copy from a memfd that is then closed; or "wait", to say "ready" and then call the first
// library's over and over.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

static void *load_from_memory(const char *path)
{
    int file = open(path, O_RDONLY), memory = memfd_create("copy", 0);
    char name[32];

    sendfile(memory, file, NULL, 1 << 30);
    snprintf(name, sizeof name, "/proc/self/fd/%d", memory);

    void *library = dlopen(name, RTLD_NOW);
    close(memory);
    return library;
}

int main(int argc, char **argv)
{
    for (int i = 2; i < argc; i++) {
        void *library =
            strcmp(argv[1], "memfd") ? dlopen(argv[i], RTLD_NOW) : load_from_memory(argv[i]);
        void (*work)(void) = (void (*)(void))dlsym(library, "work");

        work();
        if (strcmp(argv[1], "delete") == 0)
            unlink(argv[i]);
        if (strcmp(argv[1], "wait") == 0) {
            puts("ready");
            fflush(stdout);
            for (;;)
                work();
        }
    }
    return 0;
}
