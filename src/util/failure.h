// Failures after which the code that was running cannot go on: no memory, a failed assertion, a
// crash, a plugin's mistake. xtrace does not simply exit then, because a traced program cannot run
// on without it. The failure unwinds to the nearest failure_try, whose caller lets the program go.
#pragma once

#include <stdbool.h>

// From now on, crashes, abort() and exit() within failure_try unwind too, and some memory is held
// back for what follows a failure. Call it after the program's fork, so that it inherits nothing.
void failure_prepare(void);

// Prints the error and unwinds. Outside failure_try, it exits with EXIT_OWN_FAILURE.
_Noreturn void failure_raise(const char *format, ...) __attribute__((format(printf, 1, 2)));

// Calls `work`, and returns false if that failed. Nothing that it held is released, and what it
// was changing may be half changed. A crash is blamed on `culprit`. Calls may nest.
bool failure_try(const char *culprit, void (*work)(void *user), void *user);

// Whether anything has failed so far.
bool failure_has_happened(void);
