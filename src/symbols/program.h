// A look at a program's file before it runs.
#pragma once

// Returns 0 if the program at `path` is worth an exec, with a warning if it is setuid or setgid.
// Otherwise prints why not and returns EXIT_NOT_FOUND or EXIT_CANNOT_RUN. Interpreters are checked
// in turn. A file that cannot be read, or is neither ELF nor a script, is left to the kernel.
int program_check(const char *path);
