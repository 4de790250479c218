// Address randomisation, with which a program's counts may vary from run to run.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// For the programs that this process executes from now on. Returns 0 or an errno.
int aslr_turn_off(void);

// Whether the kernel chose random addresses at the process's last exec.
bool aslr_applies_to(pid_t pid);

// For a program to which it applies although aslr_turn_off was called, and returned `error`.
void aslr_warn(const char *path, int error);
