// build: gcc -O1 -static
// Usage: siblings fork|exec FILE_A FILE_B LETTERS
// Starts one child after another, a letter each. Each calls the same address, where it has
//   a, b  that file          p  file A, patched in its own copy to return 9
//   n     nothing            d  file A, but not executable
// and exits with the result. Prints each exit status, or the negated signal.
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE = 4096 };

static int call(char letter, char **files)
{
    char *code = (char *)0x10000000;

    if (letter != 'n' &&
        mmap(code, PAGE, letter == 'd' ? PROT_READ : PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_FIXED,
             open(files[letter == 'b'], O_RDONLY), 0) == MAP_FAILED)
        return 100;
    if (letter == 'p') {
        mprotect(code, PAGE, PROT_READ | PROT_WRITE);
        code[1] = 9;
        mprotect(code, PAGE, PROT_READ | PROT_EXEC);
    }
    return ((int (*)(void))code)();
}

int main(int count, char **arguments)
{
    if (count != 5)
        return 101;
    if (strcmp(arguments[1], "call") == 0)
        return call(arguments[4][0], arguments + 2);

    for (const char *letter = arguments[4]; *letter; letter++) {
        int status = 0;

        if (fork() == 0) {
            if (strcmp(arguments[1], "exec") == 0)
                execl(arguments[0], arguments[0], "call", arguments[2], arguments[3], letter, NULL);
            _exit(call(*letter, arguments + 2));
        }
        wait(&status);
        printf("%d\n", WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status));
    }
    return 0;
}
