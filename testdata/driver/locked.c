// Locks all its memory, then a good deal more, and says how much is locked.
// build: gcc -O1 -static
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "check.h"

static void show_locked(void)
{
    FILE *status = fopen("/proc/self/status", "r");

    for (char line[256]; fgets(line, sizeof line, status);) {
        if (!strncmp(line, "VmLck", strlen("VmLck")))
            dprintf(1, "%s", line);
    }
    fclose(status);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    work(1000);
    CHECK(mlockall(atoi(argv[1])) == 0);
    show_locked();
    CHECK(mmap(NULL, 6 << 20, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != MAP_FAILED);
    work(10000);
    show_locked();
    return 0;
}
