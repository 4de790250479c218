// What a target needs to call xtrace's code as the command does: files to read, and options.
#pragma once

#include "cli/options.h"

// A file in memory, which serves run after run. Zeroed, it is ready for use.
struct input {
    int file;
    char path[32];
};

// Replaces the contents, and returns the path.
const char *input_fill(struct input *input, const void *data, size_t size);

struct invocation {
    struct options options;
    char *line, *arguments[24]; // the options point into these
};

// Parses arguments that are separated by spaces, and must be valid. The report is thrown away.
void invocation_init(struct invocation *invocation, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void invocation_finish(struct invocation *invocation);
