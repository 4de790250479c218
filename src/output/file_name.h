// The patterns in output files' names.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct file_name_values {
    pid_t pid;       // %p
    uint32_t thread; // %t
    bool has_window;
    uint32_t window; // %w
    bool append_pid; // -i
};

// Expands %p, %t, %w, %q{VAR} and %%. The caller frees the name. On failure, prints why and returns
// NULL.
char *file_name_expand(const char *pattern, const struct file_name_values *values);

// Whether it has %w. Accepts NULL.
bool file_name_has_window(const char *pattern);
