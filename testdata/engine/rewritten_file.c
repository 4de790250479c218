// Calls code in a file that it has mapped read-only, writes other code to that file, and calls it
// again. With an argument, it then replaces itself with that program.
#define _GNU_SOURCE
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    int file = memfd_create("code", 0);

    if (write(file, "\xb0\x01\xc3", 3) != 3) // mov al, 1; ret
        return 1;

    char (*code)(void) = (char (*)(void))mmap(NULL, 3, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0);
    if (code() != 1 || pwrite(file, "\x02", 1, 1) != 1)
        return 1;
    code();
    return argc > 1 ? execv(argv[1], argv + 1) : 0;
}
