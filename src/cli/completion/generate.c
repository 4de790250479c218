// Usage: write-completion bash|zsh
#include <string.h>

#include "cli/completion/completion.h"

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "bash") == 0)
        write_bash();
    else if (argc == 2 && strcmp(argv[1], "zsh") == 0)
        write_zsh();
    else
        return EXIT_FAILURE;
    return fflush(stdout) ? EXIT_FAILURE : EXIT_SUCCESS;
}
