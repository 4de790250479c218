// With an argument, it leaks 77 bytes.
// build: gcc -g -O0 -fsanitize=address
#include <stdio.h>
#include <stdlib.h>

static void *volatile kept;

int main(int argc, char **argv)
{
    (void)argv;
    kept = malloc(77);
    if (argc == 1)
        free(kept);
    kept = NULL;
    puts("done");
    return fflush(stdout);
}
